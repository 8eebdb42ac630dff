package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/index"
	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/term"
)

// Document is what is written.
type Document struct {
	Session      index.Session
	Conversation *session.Conversation
	// Full keeps long inputs, outputs and summaries whole. Prompts and replies always are.
	Full bool
}

// fact is a line of the heading. Its value is escaped for a terminal.
type fact struct {
	Name, Value string
	// Recorded is true if the value has any recorded text.
	Recorded bool
}

func (d Document) title() string {
	const maxWidth = 100
	return term.Cut(term.Flat(cmp.Or(d.Session.Title, "Untitled session")), maxWidth)
}

func (d Document) facts() []fact {
	s := d.Session
	c := d.Conversation
	facts := []fact{{"Session", s.ID, true}, {"Agent", s.Handle, true}, {"Model", strings.Join(c.Models, ", "), true}, {"Project", s.Project, true}}
	if !s.Untimed {
		facts = append(facts, fact{"Time", term.Time(s.Start) + " to " + term.Time(s.End) + s.End.Local().Format(" MST"), false})
	}
	facts = append(facts, fact{"Steps", tally(&c.Thread), false})
	if peak := peakOf(c.Context); peak > 0 {
		facts = append(facts, fact{"Context", humanize.Comma(peak) + " tokens at most", false})
	}
	if s.Health == repair.NeedsRepair {
		facts = append(facts, fact{"Health", fmt.Sprintf(`needs repair: %s; run "reel repair" on %s`, s.Problem, c.Path), true})
	} else if c.Missing != nil {
		facts = append(facts, fact{"Health", `part of this session is missing from the record; run "reel verify"`, false})
	}
	for _, note := range c.Notes {
		facts = append(facts, fact{"Note", note, false})
	}
	for i := range facts {
		facts[i].Value = term.Flat(facts[i].Value)
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Value == "" })
}

func peakOf(samples []session.Sample) (tokens int64) {
	for _, s := range samples {
		tokens = max(tokens, s.Tokens)
	}
	return tokens
}

// tally counts what is in a thread and its subagents.
func tally(t *session.Thread) string {
	kinds := map[transcript.Kind]int{}
	failed := 0
	subagents := 0
	for it := range t.All() {
		kinds[it.Kind]++
		if it.Failed() {
			failed++
		}
		if it.Subagent != nil {
			subagents++
		}
	}
	var parts []string
	add := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, term.Count(n, noun))
		}
	}
	add(kinds[transcript.Prompt], "prompt")
	add(kinds[transcript.Call], "call")
	add(failed, "failure")
	add(subagents, "subagent")
	add(kinds[transcript.Boundary], "compaction")
	return strings.Join(parts, ", ")
}

func span(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
}
