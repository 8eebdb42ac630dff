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
	// Contents keeps what the record has of the text of each changed file. See [Change].
	Contents bool
	// Thinking adds the model's reasoning, as items.
	Thinking bool
	// Images and Edits fill those fields of the items.
	Images, Edits bool
	// KnownEdits, unless it is nil, spares the work on those that an earlier load of the session has added to it.
	KnownEdits KnownEdits

	// rows is set by [Family.ReadRows].
	rows *rowNotes
}

type loader struct {
	Session
	family    *Family
	pages     []Page
	main      *builder
	subagents []*builder
	byName    map[string]*builder
	// inline has the subagent of each of their records in the main transcript.
	inline map[string]*builder
	// older reads the superseded bytes on first use.
	older    func() ([]olderThread, error)
	info     *infoReader
	surveyor *surveyor
	ancestry *ancestry
}

func newLoader(family *Family, c *Catalog) *loader {
	l := &loader{family: family, main: newBuilder(""), byName: map[string]*builder{}, inline: map[string]*builder{}}
	l.Catalog = c
	l.older = sync.OnceValues(l.readOlder)
	return l
}

// Load returns one of the view's Sessions. Its Catalog can be used while the view is open.
func Load(view *store.View, summary archive.Session, options Options) (*Session, error) {
	var loaded *Session
	var loadErr error
	err := view.Split([]archive.Session{summary}, func(_ archive.Session, own *store.View) {
		loaded, loadErr = load(&Family{View: view}, own, summary.ID, options)
	})
	return loaded, errors.Join(err, loadErr)
}

// LoadEach is [Load] for many sessions, in any order. It goes through the logs once for all, and stops visiting at the first error.
func LoadEach(view *store.View, summaries []archive.Session, options Options, visit func(*Session) error) error {
	family := &Family{View: view}
	var loadErr error
	err := view.Split(summaries, func(summary archive.Session, own *store.View) {
		if loadErr != nil {
			return
		}
		var loaded *Session
		loaded, loadErr = load(family, own, summary.ID, options)
		if loadErr == nil {
			loadErr = visit(loaded)
		}
	})
	return errors.Join(err, loadErr)
}

func load(family *Family, own *store.View, id string, options Options) (_ *Session, err error) {
	l := newLoader(family, nil)
	if options.Contents { // which of two sessions made a change goes by their seniority
		l.surveyor = &surveyor{}
	}
	l.Catalog, err = Scan(own, id, time.Time{})
	if err == nil {
		err = l.read(family, options)
	}
	return new(l.Session), err // a copy, so that the loader can be freed
}

// read takes a fork's title from its relatives.
func (l *loader) read(relatives *Family, options Options) (err error) {
	l.main.options = options
	l.ancestry = &ancestry{view: relatives.View, session: l.Catalog.session, roots: map[string]string{}}
	l.main.meter.ancestry = l.ancestry
	l.Missing = l.Catalog.Lost
	l.info, err = newInfoReader(l.Catalog)
	if err != nil {
		return err
	}
	l.info.seesAll = true
	l.surveyor.begin(l.info.Start)
	if err := l.addTranscripts(); err != nil {
		return err
	}
	l.Info, err = l.info.finish()
	if err != nil {
		return err
	}
	l.Info, err = relatives.withInheritedTitle(l.Info)
	if err != nil {
		return err
	}
	if err := l.addSubagentSessions(l.Catalog); err != nil {
		return err
	}
	if err := l.addHooks(options.Contents); err != nil {
		return err
	}
	if err := l.addChanges(options.Contents); err != nil {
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
	if err := errors.Join(l.dropTotalsOfBases(relatives), l.ancestry.err); err != nil {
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
		plan, _ := t.Latest()
		var err error
		switch t.Role {
		case transcript.MainFile:
			l.Path = t.Path
			err = l.addPages(plan)
		case transcript.SubagentFile:
			l.Missing = errors.Join(l.Missing, plan.Missing)
			b := l.subagent(transcript.SubagentName(t.Path))
			err = l.Catalog.eachLine(plan, nil, func(line *transcript.Line) {
				b.addLine(line)
				l.noteOwnLine(t, b, line)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) addPages(plan Plan) (err error) {
	l.pages, err = l.family.Pages(l.Catalog, plan)
	if exceptMissingBase(err) != nil {
		return err
	}
	l.Missing = errors.Join(l.Missing, err)
	for i, page := range l.pages {
		if i > 0 && page.Catalog == l.pages[i-1].Catalog { // a session starts another file only to take something back
			l.main.rewindsAtResumption = true
		}
		l.Missing = errors.Join(l.Missing, page.Plan.Missing)
		l.main.changes.borrowing = page.Catalog != l.Catalog
		err := page.eachLine(nil, func(line *transcript.Line) {
			l.addMainLine(line)
			if page.Catalog == l.Catalog {
				l.noteOwnLine(page.Plan.Transcript, l.main, line)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// noteOwnLine takes each line of the session's own current transcripts, after its builder has.
func (l *loader) noteOwnLine(t *Transcript, b *builder, line *transcript.Line) {
	l.info.addLine(t, line)
	l.surveyor.addLine(b, line, false)
}

// addSubagentSessions leaves out what a subagent has inherited, which its parent shows.
func (l *loader) addSubagentSessions(parent *Catalog) error {
	children, err := l.family.Subagents(parent)
	if err != nil {
		return err
	}
	for _, child := range children {
		if child.ID == l.ID || l.byName[child.ID] != nil {
			continue
		}
		b := l.subagent(child.ID)
		b.IsSession = true
		catalog, err := Scan(l.family.View, child.ID, time.Time{})
		if err != nil {
			return err
		}
		pages, err := catalog.ownPages()
		for _, page := range pages {
			l.Missing = errors.Join(l.Missing, page.Plan.Missing)
			err = errors.Join(err, page.eachLine(nil, b.addOwnEntries))
		}
		if err := errors.Join(err, l.addSubagentSessions(catalog)); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) addMainLine(line *transcript.Line) {
	thread := l.main
	for i := range line.Entries {
		e := &line.Entries[i]
		thread = l.threadOf(line, e)
		thread.add(line.Dialect, e)
	}
	thread.addImages(line)
}

// threadOf sorts out the subagents within a main transcript. One that no line names starts with a record that has no parent.
func (l *loader) threadOf(line *transcript.Line, e *transcript.Entry) *builder {
	if line.Subagent != "" {
		return l.subagent(line.Subagent)
	}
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
		b.meter.ancestry = l.ancestry
		b.isBrief = l.main.isBrief
		b.options = l.main.options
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
	isPage := func(t *Transcript) bool {
		return slices.ContainsFunc(l.pages, func(p Page) bool { return p.Plan.Transcript == t })
	}
	if others := slices.DeleteFunc(slices.Clone(mains), isPage); len(others) > 0 {
		notes = append(notes, fmt.Sprintf("This leaves out %s of the session", term.Count(len(others), "other transcript"))+advice)
	}
	if len(l.pages) > 1 && l.pages[len(l.pages)-2].Catalog == l.Catalog {
		notes = append(notes, "The session was reverted; --superseded shows what was taken back.")
	}
	if len(l.pages) > 0 && l.pages[0].Catalog != l.Catalog {
		notes = append(notes, "This is a fork, and begins with the history of the session that it was forked from.")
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
