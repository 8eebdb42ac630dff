package session

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

type reader struct {
	Conversation
	catalog   *Catalog
	main      *builder
	subagents []*builder
	// inline has the subagent of each such record in the main transcript.
	inline map[string]*builder
}

// Read returns a session as the default generation of its main transcript has it. With spilled, a tool's
// output that the agent moved to a file of its own takes the place of its preview.
func Read(view *store.View, session archive.Session, spilled bool) (*Conversation, error) {
	r := reader{main: newBuilder(""), inline: map[string]*builder{}}
	var unread error
	err := view.Split([]archive.Session{session}, func(_ archive.Session, own *store.View) { unread = r.read(own, session.ID, spilled) })
	return &r.Conversation, errors.Join(err, unread)
}

func (r *reader) read(view *store.View, session string, spilled bool) (err error) {
	r.catalog, err = Scan(view, session, time.Time{})
	if err != nil {
		return err
	}
	r.Missing = r.catalog.Lost
	if err := r.readTranscripts(); err != nil {
		return err
	}
	if err := r.addHooks(view, session); err != nil {
		return err
	}
	r.nest()
	r.Thread = *r.main.Thread
	if spilled {
		return r.readSpills()
	}
	return nil
}

func (r *reader) readTranscripts() error {
	others := 0
	for i, t := range r.catalog.Transcripts {
		add := r.addMain
		switch name := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(t.Path), ".jsonl"), "agent-"); {
		case t.Role == transcript.MainFile && i > 0:
			others++
			continue
		case t.Role == transcript.MainFile:
			r.Path = t.Path
			r.noteGenerations(t)
		case t.Role == transcript.SubagentFile && len(r.subagent(name).Items) == 0: // and not an older copy
			add = r.subagent(name).add
		default:
			continue
		}
		plan, _ := t.Latest()
		r.Missing = errors.Join(r.Missing, plan.Missing)
		if err := EachLine(r.catalog, plan, func(line []byte) {
			for e := range transcript.Entries(line) {
				add(e)
			}
		}); err != nil {
			return err
		}
	}
	if others > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf(`This leaves out %s of the session; "reel restore --list" shows all.`, term.Count(others, "other transcript")))
	}
	return nil
}

func (r *reader) noteGenerations(t *Transcript) {
	count := len(t.Generations)
	if count == 1 {
		return
	}
	plan, _ := t.Latest()
	note := fmt.Sprintf("The transcript was rewritten. This is the newest of %d generations", count)
	if plan.Generation < count {
		note = fmt.Sprintf("The transcript was wiped. This is generation %d of %d, the last before that", plan.Generation, count)
	}
	r.Notes = append(r.Notes, note+`; "reel restore --list" shows them.`)
}

// addMain sorts out the subagents of early Claude Code, each of which starts with a record that has no parent.
func (r *reader) addMain(e transcript.Entry) {
	if !e.Sidechain {
		r.main.add(e)
		return
	}
	b := cmp.Or(r.inline[e.Record], r.inline[e.Parent])
	if b == nil && (e.Parent == "" || len(r.subagents) == 0) {
		b = r.subagent(fmt.Sprint(len(r.subagents) + 1))
	} else if b == nil {
		b = r.subagents[len(r.subagents)-1]
	}
	r.inline[strings.Clone(e.Record)] = b
	b.add(e)
}

func (r *reader) subagent(name string) *builder {
	for _, b := range r.subagents {
		if b.Name == name {
			return b
		}
	}
	r.subagents = append(r.subagents, newBuilder(strings.Clone(name)))
	return r.subagents[len(r.subagents)-1]
}

var spillStub = regexp.MustCompile(`^<persisted-output>\n.*[/\\]tool-results[/\\](\S+)`)

// readSpills looks only in the record, and opens no path that a result names.
func (r *reader) readSpills() error {
	files := map[string]*Transcript{}
	for _, t := range r.catalog.Transcripts {
		if name := filepath.Base(t.Path); t.Role == transcript.SidecarFile && files[name] == nil {
			files[name] = t
		}
	}
	for it := range r.All() {
		if it.Result == nil {
			continue
		}
		if match := spillStub.FindStringSubmatch(it.Result.Text); match != nil && files[match[1]] != nil {
			var text strings.Builder
			plan, _ := files[match[1]].Latest()
			if err := r.catalog.WriteTo(&text, plan); err != nil {
				return err
			}
			it.Result.Text = text.String()
			r.Missing = errors.Join(r.Missing, plan.Missing)
		}
	}
	return nil
}
