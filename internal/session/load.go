package session

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

// Options say how much of a session is loaded.
type Options struct {
	// Spills puts a tool's output that the agent moved to a file of its own in the place of its preview.
	Spills bool
	// Superseded adds the items that only older generations have, and the tokens that they used.
	Superseded bool
}

type loader struct {
	Session
	main      *builder
	subagents []*builder
	byName    map[string]*builder
	// inline has the subagent of each of their records in the main transcript.
	inline map[string]*builder
	// older reads the superseded bytes on first use.
	older func() ([]olderThread, error)
}

// Load returns one of the view's Sessions. Its Catalog can be used while the view is open.
func Load(view *store.View, summary archive.Session, options Options) (*Session, error) {
	l := loader{main: newBuilder(""), byName: map[string]*builder{}, inline: map[string]*builder{}}
	l.older = sync.OnceValues(l.readOlder)
	var loadErr error
	err := view.Split([]archive.Session{summary}, func(_ archive.Session, own *store.View) {
		loadErr = l.load(own, summary.ID, options)
	})
	return &l.Session, errors.Join(err, loadErr)
}

func (l *loader) load(view *store.View, id string, options Options) (err error) {
	l.Catalog, err = Scan(view, id, time.Time{})
	if err != nil {
		return err
	}
	l.Missing = l.Catalog.Lost
	l.Info, err = l.Catalog.Info()
	if err != nil {
		return err
	}
	if err := l.addTranscripts(); err != nil {
		return err
	}
	if err := l.addHooks(); err != nil {
		return err
	}
	if options.Superseded {
		if err := l.addSuperseded(); err != nil {
			return err
		}
	}
	if err := l.addListedRequests(options.Superseded); err != nil {
		return err
	}
	l.countRequests()
	l.nest()
	l.Thread = *l.main.Thread
	l.addNotes()
	if options.Spills {
		return l.readSpills()
	}
	return nil
}

func (l *loader) addTranscripts() error {
	for _, t := range l.Catalog.Current() {
		add := l.addMainLine
		switch t.Role {
		case transcript.MainFile:
			l.Path = t.Path
		case transcript.SubagentFile:
			add = l.subagent(transcript.SubagentName(t.Path)).addLine
		default:
			continue
		}
		plan, _ := t.Latest()
		l.Missing = errors.Join(l.Missing, plan.Missing)
		if err := l.Catalog.eachLine(plan, nil, add); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) addMainLine(line *transcript.Line) {
	for i := range line.Entries {
		e := &line.Entries[i]
		l.threadOf(e).add(line.Dialect, e)
	}
}

// threadOf sorts out the subagents within a main transcript, each of which starts with a record that has no parent.
func (l *loader) threadOf(e *transcript.Entry) *builder {
	if !e.Sidechain {
		return l.main
	}
	b := cmp.Or(l.inline[e.Record], l.inline[e.Parent])
	switch {
	case b != nil:
	case e.Parent == "" || len(l.subagents) == 0:
		b = l.subagent(strconv.Itoa(len(l.subagents) + 1))
	default:
		b = l.subagents[len(l.subagents)-1]
	}
	l.inline[strings.Clone(e.Record)] = b
	return b
}

func (l *loader) subagent(name string) *builder {
	if l.byName[name] == nil {
		b := newBuilder(strings.Clone(name))
		l.byName[b.Name] = b
		l.subagents = append(l.subagents, b)
	}
	return l.byName[name]
}

// threads returns the subagents' and then the main one.
func (l *loader) threads() []*builder { return append(slices.Clip(l.subagents), l.main) }

func (l *loader) addNotes() {
	const advice = `; "reel restore --list" lists all, and --superseded shows what only the others have.`
	mains := slices.DeleteFunc(slices.Clone(l.Catalog.Transcripts), func(t *Transcript) bool { return t.Role != transcript.MainFile })
	if len(mains) == 0 {
		return
	}
	var notes []string
	plan, _ := mains[0].Latest()
	switch count := len(mains[0].Generations); {
	case plan.Generation < count:
		notes = append(notes, fmt.Sprintf("The transcript was wiped. This is generation %d of %d, the last before that", plan.Generation, count)+advice)
	case count > 1:
		notes = append(notes, fmt.Sprintf("The transcript was rewritten. This is the newest of %d generations", count)+advice)
	}
	if len(mains) > 1 {
		notes = append(notes, fmt.Sprintf("This leaves out %s of the session", term.Count(len(mains)-1, "other transcript"))+advice)
	}
	l.Notes = append(notes, l.Notes...)
}

// readSpills looks only in the record, and opens no path that a result names.
func (l *loader) readSpills() error {
	files := map[string]*Transcript{}
	for _, t := range l.Catalog.Current() {
		if t.Role == transcript.SidecarFile {
			files[filepath.Base(t.Path)] = t
		}
	}
	for it := range l.All() {
		if it.Result == nil || files[it.Result.spill] == nil {
			continue
		}
		var text strings.Builder
		plan, _ := files[it.Result.spill].Latest()
		if err := l.Catalog.WriteTo(&text, plan); err != nil {
			return err
		}
		it.Result.Text = text.String()
		it.Result.Output = it.Result.Text
		l.Missing = errors.Join(l.Missing, plan.Missing)
	}
	return nil
}
