package index

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

const (
	maxTitleBytes   = 200
	maxProjectBytes = 4096
	// maxTitleLineBytes is more than a record with a title takes. Longer lines are most of a transcript.
	maxTitleLineBytes = 2048
	// maxStrays bounds the titles that are looked for in each line.
	maxStrays = 32
)

// Facts are what only a reading of a session tells. All text is as recorded.
type Facts struct {
	Title string `json:"title"`
	// Project is the folder that the session began in.
	Project string `json:"project"`
	// SizeBytes counts the default generation of each file or, if there is no file, the hooks' payloads.
	SizeBytes int64         `json:"size_bytes"`
	Health    repair.Health `json:"health"`
	Problem   string        `json:"problem,omitempty"`
	// OnlyPromptHistory marks an id that is no session, and is never listed.
	// See [restore.Catalog.OnlyPromptHistory].
	OnlyPromptHistory bool `json:"only_prompt_history,omitempty"`
}

func read(view *store.View, sessionID string) (f Facts, err error) {
	catalog, err := session.Scan(view, sessionID, time.Time{})
	if err != nil {
		return f, err
	}
	if catalog.OnlyPromptHistory() {
		return Facts{OnlyPromptHistory: true}, nil
	}
	f.Health, f.Problem, err = repair.Examine(catalog)
	if err != nil {
		return f, err
	} else if f.Health != repair.NeedsRepair && catalog.Lost != nil {
		f.Health = repair.Incomplete
	}
	var c clues
	for i, t := range catalog.Transcripts {
		plan, _ := t.Latest()
		f.SizeBytes += plan.SizeBytes()
		if i == 0 && t.Role != transcript.SidecarFile {
			if err := c.readTranscript(catalog, plan); err != nil {
				return f, err
			}
		}
	}
	if c.prompt == "" || c.dir == "" {
		err = session.EachHook(view, sessionID, func(e *codec.Event) {
			for entry := range session.Entries(e) {
				c.add(entry)
			}
			if len(catalog.Transcripts) == 0 {
				f.SizeBytes += int64(len(e.Payload))
			}
		})
	}
	f.Title = cmp.Or(c.name, c.title, c.prompt, c.command, c.lastResort)
	f.Project = cmp.Or(c.dir, catalog.Cwd)
	return f, err
}

// clues are the candidates for a title, the best first.
type clues struct {
	name, title, prompt string
	// command is a slash command with no argument, such as the /clear that many sessions open with.
	command    string
	lastResort string
	dir        string
	// strays are titles that name a record. Claude Code files them in whichever transcript is open.
	strays []stray
}

type stray struct {
	title  string
	record []byte // in quotes
}

func (c *clues) readTranscript(catalog *session.Catalog, plan session.Plan) error {
	err := session.EachLine(catalog, plan, func(line []byte) {
		if c.prompt == "" || len(line) <= maxTitleLineBytes && mayTitle(line) {
			for entry := range transcript.Entries(line) {
				c.add(entry)
			}
		}
	})
	if err != nil || len(c.strays) == 0 || c.name != "" || c.title != "" {
		return err
	}
	return session.EachLine(catalog, plan, func(line []byte) {
		for _, s := range c.strays {
			if bytes.Contains(line, s.record) && !bytes.Contains(line, []byte(`"leafUuid"`)) {
				c.title = s.title
			}
		}
	})
}

func mayTitle(line []byte) bool {
	return slices.ContainsFunc([]string{`Title"`, `"summary"`, `"thread_name"`}, func(key string) bool { return bytes.Contains(line, []byte(key)) })
}

func (c *clues) add(e transcript.Entry) {
	if e.Kind == transcript.Workspace {
		e.Dir = e.Text
	}
	if c.dir == "" {
		c.dir = bounded(e.Dir, maxProjectBytes)
	}
	switch e.Kind {
	case transcript.Name:
		c.name = titleOf(e.Text)
	case transcript.Title:
		c.lastResort = titleOf(e.Text)
		if e.Parent == "" {
			c.title = c.lastResort
		} else {
			c.strays = append(c.strays[max(len(c.strays)-maxStrays+1, 0):], stray{c.lastResort, []byte(`"` + e.Parent + `"`)})
		}
	case transcript.Prompt:
		if text := titleOf(session.AsTyped(e.Text)); strings.HasPrefix(text, "/") && !strings.Contains(text, " ") {
			c.command = cmp.Or(c.command, text)
		} else {
			c.prompt = cmp.Or(c.prompt, text)
		}
	case transcript.Injected:
		if e.Sidechain { // the task of a subagent whose session is not recorded
			c.lastResort = cmp.Or(c.lastResort, titleOf(e.Text))
		}
	}
}

func titleOf(text string) string {
	words := strings.Fields(term.Head(strings.TrimSpace(text), 16*maxTitleBytes))
	return bounded(strings.Join(words, " "), maxTitleBytes)
}

// bounded returns a copy that the cache's JSON gives back unchanged.
func bounded(text string, limitBytes int) string {
	if len(text) > limitBytes {
		text = term.Head(text, limitBytes) + "…"
	}
	return strings.Clone(strings.ToValidUTF8(text, "\ufffd"))
}
