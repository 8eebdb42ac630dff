package session

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/internal/term"
)

// Choose returns the transcript with that path or file name, or whose id starts
// so. With no name it is the session's main transcript:
// of several, the latest that holds a conversation.
func (c *Catalog) Choose(name string) (*Transcript, error) {
	if len(c.Transcripts) == 0 && c.session == "" {
		return nil, errors.New("no transcript is recorded")
	}
	if len(c.Transcripts) == 0 {
		return nil, fmt.Errorf(`session %q has events but no transcript; "reel replay --session" prints them`, c.session)
	}
	var matches []*Transcript
	for _, t := range c.Transcripts {
		if strings.HasPrefix(t.ID, name) || t.Path == name || filepath.Base(t.Path) == name {
			matches = append(matches, t)
		}
	}
	if name != "" && len(matches) != 1 {
		return nil, fmt.Errorf("%q names %s; --list shows their ids", name, term.Count(len(matches), "transcript"))
	}
	return matches[0], nil
}

// Choose returns the plan of the generation with that number, counted from 1, or of the default for 0.
func (t *Transcript) Choose(number int) (Plan, error) {
	if number < 0 || number > len(t.Generations) {
		return Plan{}, fmt.Errorf("there is no generation %d: %s has %s", number, t.Path, term.Count(len(t.Generations), "generation"))
	}
	plan, begun := t.Latest()
	if number > 0 {
		plan = t.Plan(t.Generations[number-1])
		begun = t.at.IsZero() || len(plan.pieces) > 0
	}
	if !begun {
		return Plan{}, fmt.Errorf("%s has no complete frame up to %s", t.Path, term.Time(t.at))
	}
	return plan, nil
}

// Narrow leaves in a catalog of all sessions only the files of these, of their subagents, and of the sessions that they continue.
func (c *Catalog) Narrow(sessions []string) {
	needs := map[string][]string{}
	for _, t := range c.Transcripts {
		if t.Lineage.Base != "" {
			needs[t.Session] = append(needs[t.Session], t.Lineage.Base, t.Lineage.ForkedFrom)
		}
		needs[t.Lineage.Parent] = append(needs[t.Lineage.Parent], t.Session)
	}
	kept := map[string]bool{}
	for waiting := slices.Clone(sessions); len(waiting) > 0; waiting = waiting[1:] {
		if id := waiting[0]; id != "" && !kept[id] {
			kept[id] = true
			waiting = append(waiting, needs[id]...)
		}
	}
	c.Transcripts = slices.DeleteFunc(c.Transcripts, func(t *Transcript) bool { return !kept[t.Session] })
}
