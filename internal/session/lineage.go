package session

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
)

// Page is one file's part in a session's history. Most sessions have one page, which is their main transcript.
type Page struct {
	// Catalog is that of the session whose file it is. For a fork's earlier pages, that is another session.
	Catalog *Catalog
	Plan    Plan
	// EndBytes is where the next page goes on from. What follows was taken back, or came after the fork.
	EndBytes int64
}

// wholeFile is the EndBytes of the last page.
const wholeFile = math.MaxInt64

// MissingBaseError reports a transcript that continues one which is not recorded, or not that far.
type MissingBaseError struct {
	Path string
	transcript.Lineage
}

func (e *MissingBaseError) Error() string {
	return fmt.Sprintf("%s continues the first %d bytes of the transcript %.64s, which are not recorded", e.Path, e.BaseBytes, e.Base)
}

// Family finds the sessions that another depends on or has started. It remembers what it has read.
type Family struct {
	// View is nil for a family that looks no further than the session's own files.
	View *store.View

	sessions []archive.Session
	// lineages has that of each session's first frame.
	lineages map[string]transcript.Lineage
}

// Pages returns the files that a plan continues, the oldest first, and then the plan itself.
// With a [MissingBaseError], it returns those that there are.
func (f *Family) Pages(c *Catalog, plan Plan) ([]Page, error) {
	pages := []Page{{Catalog: c, Plan: plan, EndBytes: wholeFile}}
	for pages[0].Plan.Transcript.Lineage.Base != "" {
		t := pages[0].Plan.Transcript
		base, err := f.findBase(pages[0].Catalog, t.Lineage)
		if err != nil {
			return pages, err
		}
		isCycle := base != nil && slices.ContainsFunc(pages, func(p Page) bool { return p.Plan.Transcript.key() == base.Plan.Transcript.key() })
		if base == nil || isCycle {
			return pages, &MissingBaseError{Path: t.Path, Lineage: t.Lineage}
		}
		pages = slices.Insert(pages, 0, *base)
	}
	return pages, nil
}

// LacksBase reports whether the session's main transcript continues one that is not recorded.
func (f *Family) LacksBase(c *Catalog) (bool, error) {
	plan, found := c.MainPlan()
	if !found {
		return false, nil
	}
	_, err := f.Pages(c, plan)
	return err != nil, exceptMissingBase(err)
}

// MainPlan returns the default generation of the current main transcript, or false if there is none.
func (c *Catalog) MainPlan() (Plan, bool) {
	if len(c.Transcripts) == 0 || c.Transcripts[0].Role != transcript.MainFile {
		return Plan{}, false
	}
	return c.Transcripts[0].Latest()
}

// ownPages returns the pages of the current main transcript that are in the session's own files.
func (c *Catalog) ownPages() ([]Page, error) {
	plan, found := c.MainPlan()
	if !found {
		return nil, nil
	}
	pages, err := new(Family).Pages(c, plan)
	return pages, exceptMissingBase(err)
}

func exceptMissingBase(err error) error {
	if _, isMissing := errors.AsType[*MissingBaseError](err); isMissing {
		return nil
	}
	return err
}

// findBase looks among the session's own files, and then up its forks. It returns nil if it finds none.
func (f *Family) findBase(c *Catalog, lineage transcript.Lineage) (*Page, error) {
	waiting := []string{lineage.Base, lineage.ForkedFrom} // a session's first file has the session's id
	seen := map[string]bool{"": true, c.session: true}
	for {
		page, err := c.basePage(lineage)
		if page != nil || err != nil || f.View == nil {
			return page, err
		}
		for _, t := range c.Transcripts {
			waiting = append(waiting, t.Lineage.ForkedFrom)
		}
		waiting = slices.DeleteFunc(waiting, func(id string) bool { return seen[id] })
		if len(waiting) == 0 {
			return nil, nil
		}
		seen[waiting[0]] = true
		c, err = Scan(f.View, waiting[0], time.Time{})
		if err != nil {
			return nil, err
		}
	}
}

// fileID is how other transcripts point to t. A copy under another name still counts as its session's first file.
func (t *Transcript) fileID() string {
	id := transcript.FileID(t.Path)
	if id == "" && t.Lineage.Base == "" {
		return t.Session
	}
	return id
}

// basePage takes the newest generation that the lineage fits, since an edit can have moved
// the lines of a later one. Of those, it prefers one in which that history is not damaged.
func (c *Catalog) basePage(lineage transcript.Lineage) (damaged *Page, err error) {
	for _, t := range c.Transcripts {
		if t.Role != transcript.MainFile || t.fileID() != lineage.Base || transcript.IsMisnamed(t.Path, t.Lineage) {
			continue
		}
		for _, g := range slices.Backward(t.Generations) {
			page := &Page{Catalog: c, Plan: t.Plan(g), EndBytes: lineage.BaseBytes}
			if page.Plan.SizeBytes() < page.EndBytes {
				continue
			}
			if len(t.Generations) == 1 {
				return page, nil
			}
			fits, isSound, err := page.examine()
			if fits && isSound || err != nil {
				return page, err
			}
			if fits {
				damaged = cmp.Or(damaged, page)
			}
		}
	}
	return damaged, nil
}

// examine reports whether a line ends where the page does, and whether all its lines are records.
func (p Page) examine() (fits, isSound bool, err error) {
	fits = p.EndBytes == 0
	isSound = true
	var start int64
	err = p.Catalog.eachFrame(p.Plan, func(text []byte) error {
		if at := p.EndBytes - 1 - start; at >= 0 && at < int64(len(text)) {
			fits = text[at] == '\n'
		}
		start += int64(len(text))
		return nil
	})
	if err != nil || !fits {
		return false, false, err
	}
	err = p.eachLine(nil, func(line *transcript.Line) { isSound = isSound && !line.Damaged })
	return fits, isSound, err
}

// eachLine passes visit the page's records that are wanted, or all of them if that is nil.
func (p Page) eachLine(wanted func(transcript.Dialect, []byte) bool, visit func(*transcript.Line)) error {
	return p.Catalog.eachLine(p.Plan, wanted, func(line *transcript.Line) {
		if line.Offset < p.EndBytes {
			visit(line)
		}
	})
}

const (
	// clockSlack allows for the clocks of a subagent and of its parent.
	clockSlack = time.Minute
	// maxUnrecordedTime is how long a parent may have gone on after its last record.
	maxUnrecordedTime = 24 * time.Hour
)

// Subagents returns the sessions that the catalog's has started as subagents, for an agent that makes those sessions of their own.
func (f *Family) Subagents(c *Catalog) (children []archive.Session, err error) {
	if len(c.Transcripts) == 0 || f.View == nil {
		return nil, nil
	}
	if _, links := transcript.Lookup(c.Transcripts[0].Agent).(transcript.Linker); !links {
		return nil, nil
	}
	if f.sessions == nil {
		f.sessions, err = f.View.Sessions()
		f.lineages = map[string]transcript.Lineage{}
	}
	at := slices.IndexFunc(f.sessions, func(s archive.Session) bool { return s.ID == c.session })
	if err != nil || at < 0 {
		return nil, err
	}
	// Only a session that began while this one was active can be its subagent.
	parent := f.sessions[at]
	for _, s := range f.sessions {
		beganMeanwhile := s.Start.After(parent.Start.Add(-clockSlack)) && s.Start.Before(parent.End.Add(maxUnrecordedTime))
		if s.ID == parent.ID || !beganMeanwhile || s.TranscriptBytes == 0 {
			continue
		}
		lineage, err := f.lineageOf(s.ID)
		if err != nil {
			return nil, err
		}
		if lineage.Parent == parent.ID {
			children = append(children, s)
		}
	}
	return children, nil
}

// Relatives returns the other sessions' files that belong with the catalog's: those that it continues, and its subagents'.
// With a [MissingBaseError], it returns those that there are.
func (f *Family) Relatives(c *Catalog) (plans []Plan, missing error) {
	seen := map[fileKey]bool{}
	for waiting := []*Catalog{c}; len(waiting) > 0; waiting = waiting[1:] {
		plan, found := waiting[0].MainPlan()
		if !found || seen[plan.Transcript.key()] {
			continue
		}
		pages, err := f.Pages(waiting[0], plan)
		missing = errors.Join(missing, err)
		for _, page := range pages {
			if t := page.Plan.Transcript; t.Session != c.session && !seen[t.key()] {
				plans = append(plans, page.Plan)
			}
			seen[page.Plan.Transcript.key()] = true
		}
		children, err := f.Subagents(waiting[0])
		for _, child := range children {
			catalog, scanErr := Scan(f.View, child.ID, c.at)
			err = errors.Join(err, scanErr)
			waiting = append(waiting, catalog)
		}
		if err != nil {
			return plans, err
		}
	}
	return plans, missing
}

func (f *Family) lineageOf(id string) (transcript.Lineage, error) {
	if lineage, known := f.lineages[id]; known {
		return lineage, nil
	}
	lineage, _, err := readLineage(f.View, id)
	if err == nil {
		f.lineages[id] = lineage
	}
	return lineage, err
}

// readLineage reads no further than the first record of the session's first main transcript.
func readLineage(view *store.View, id string) (lineage transcript.Lineage, found bool, err error) {
	for _, log := range view.Logs {
		for e, err := range archive.SkipLost(log.Events(archive.Filter{Session: id})) {
			if err != nil {
				return transcript.Lineage{}, false, err
			}
			if transcript.OpensMainFile(&e) {
				lineage = transcript.LineageIn(&e)
				return lineage, true, nil
			}
		}
	}
	return transcript.Lineage{}, false, nil
}

// Info is [Catalog.Info], but gives a fork the first prompt of the session that holds its beginning.
func (f *Family) Info(c *Catalog) (Info, error) {
	info, err := c.Info()
	if err != nil {
		return info, err
	}
	return f.withInheritedTitle(info)
}

func (f *Family) withInheritedTitle(info Info) (_ Info, err error) {
	seen := map[string]bool{"": true, info.ID: true}
	for next := info; err == nil && info.isUnnamed && !seen[next.continues]; {
		seen[next.continues] = true
		var c *Catalog
		c, err = Scan(f.View, next.continues, time.Time{})
		if err == nil {
			next, err = c.Info()
			info.Title = cmp.Or(next.promptTitle, info.Title)
		}
	}
	return info, err
}
