package session

import (
	"slices"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/agent"
)

// Survey is what an index keeps of a session. It comes from the session's own frames, in every generation:
// it has nothing of the subagents that are sessions of their own, nor of the files that a fork continues.
type Survey struct {
	Info         Info
	Requests     []*Request
	ChangedPaths []string
	Seniority    Seniority
	// LacksAncestor is true if the names of its requests depend on a session that is not recorded.
	LacksAncestor bool

	loader *loader
}

// Survey reads the catalog's session once. Unless visit is nil, it is passed all the session's text:
// first that of the current files, and then what is superseded, and last that of hooks and other events.
func (f *Family) Survey(c *Catalog, visit func(*Text)) (*Survey, error) {
	l := newLoader(&Family{}, c)
	l.surveyor = &surveyor{}
	l.main.isBrief = true
	if visit != nil {
		l.surveyor.texts = newTextReader(visit)
		l.surveyor.texts.deduper.hasOneSource = !c.sawHooks
	}
	if err := l.read(f, Options{Superseded: true}); err != nil {
		return nil, err
	}
	survey := &Survey{Info: l.Info, ChangedPaths: l.ChangedPaths(), Seniority: l.surveyor.seniority.finish(), loader: l}
	survey.LacksAncestor = l.ancestry.isOpen
	for _, b := range slices.Concat([]*builder{l.main}, l.subagents) {
		survey.Requests = append(survey.Requests, b.Requests...)
	}
	if visit == nil {
		return survey, nil
	}
	return survey, l.surveyor.texts.readOthers(c)
}

// surveyor watches the lines that a loader reads. A nil one does nothing.
type surveyor struct {
	seniority seniorityReader
	// texts is nil if they are not wanted.
	texts *textReader
}

// begin comes before the first line.
func (s *surveyor) begin(start time.Time) {
	if s != nil && s.texts != nil {
		s.texts.start = start
	}
}

// addLine takes a transcript's line, after the builder has.
func (s *surveyor) addLine(b *builder, line *transcript.Line, superseded bool) {
	if s == nil {
		return
	}
	s.seniority.addLine(line, superseded)
	if s.texts != nil {
		s.texts.readLine(source{scope: b.meter.lanes[""].scope(), superseded: superseded}, line)
	}
}

func (s *surveyor) addHook(e *codec.Event, line *transcript.Line) {
	if s == nil {
		return
	}
	s.seniority.addHook(e.Time)
	if s.texts != nil {
		s.texts.readLine(source{hook: e.Name, time: e.Time}, line)
	}
}

// readOthers reads what a loader does not: sidecars, and the events that are neither hooks nor parts of the session's files.
func (r *textReader) readOthers(c *Catalog) error {
	if err := r.readSidecars(c); err != nil || !c.sawForeignEvents {
		return err
	}
	loose := LooseReader{texts: r}
	for _, log := range c.view.Logs {
		err := eachEventIn(log, c.session, func(e *codec.Event) error {
			if !isForeign(e) {
				return nil
			}
			return loose.Read(log.ID, e)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// isForeign reports whether an event is neither a hook's nor a part of one of its session's files.
func isForeign(e *codec.Event) bool {
	if location, isFrame := transcript.LocationOf(e); isFrame {
		return agent.IsPromptHistory(location.Path)
	}
	return e.Scope != codec.ScopeHook
}
