package session

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/store"
)

// The kinds of Text that are no entry.
const (
	// FileText is a sidecar, such as a tool's output that the agent moved to a file of its own.
	FileText transcript.Kind = "file"
	// EventText is the payload, the name and the details of an event that is neither a hook's nor a transcript's.
	EventText transcript.Kind = "event"
	// RecordText is a whole line of a transcript, or a hook's whole payload. It holds the entries' texts too.
	RecordText transcript.Kind = "record"
)

// sidecarOverlapBytes is how much of a sidecar's frame is read again with the next one.
const sidecarOverlapBytes = 4096

// Text is a piece of recorded text. Its Body is valid only while it is being visited.
type Text struct {
	Session string
	Time    time.Time
	Kind    transcript.Kind
	Tool    string
	Body    string
	// IsData is true if the Body may be JSON, whose values are what was said.
	IsData bool
}

// Found is what a search made of a Text.
type Found[T any] struct {
	Value T
	// Superseded is true if only an older generation of a file has the text.
	Superseded bool

	session     string
	fingerprint Fingerprint
	fromHook    bool
	// position is zero for what is in no file.
	position position
}

// TextSearch goes through all text that is recorded, in every generation.
type TextSearch[T any] struct {
	Filter archive.Filter
	// MayMatch lets the search pass over raw bytes, in which JSON strings are still escaped.
	MayMatch func(raw []byte) bool
	// Match reports whether a text is wanted, and returns what to keep of it.
	Match func(Text) (T, bool)
	// Lost is told of frames that cannot be read.
	Lost func(error)

	found []Found[T]
	// records has the first RecordText of each source that matches though none of its entries does.
	records  []Found[T]
	inRecord map[uint64]bool
	// overlaps has the end of the last frame of each sidecar that goes on.
	overlaps map[string]string
	rewrites rewrites
}

// Run returns each match once, in no particular order. A RecordText is returned only for a session
// with no other match: it mostly repeats what an entry has, but it shows that the text is there at all.
func (s *TextSearch[T]) Run(view *store.View) ([]Found[T], error) {
	s.inRecord = map[uint64]bool{}
	s.overlaps = map[string]string{}
	s.rewrites = rewrites{view: view, partial: !s.Filter.Since.IsZero()}
	walk := Walk{Filter: s.Filter, Event: s.readEvent, Line: s.readLine, Lost: s.Lost}
	walk.Wanted = func(_ transcript.Dialect, line []byte) bool { return s.MayMatch(line) }
	if err := walk.Run(view); err != nil {
		return nil, err
	}
	s.addRecords()
	for i := range s.found {
		f := &s.found[i]
		var err error
		f.Superseded, err = s.rewrites.isSuperseded(f.session, f.position)
		if err != nil {
			return nil, err
		}
	}
	// Of the reports of one thing, the first is kept.
	slices.SortStableFunc(s.found, func(a, b Found[T]) int { return a.precedence() - b.precedence() })
	var deduper Deduper
	return slices.DeleteFunc(s.found, func(f Found[T]) bool { return !deduper.First(f.fingerprint) }), nil
}

func (f Found[T]) precedence() int {
	switch {
	case f.fromHook:
		return 2
	case f.Superseded:
		return 1
	default:
		return 0
	}
}

func (s *TextSearch[T]) addRecords() {
	matched := map[string]bool{}
	for _, f := range s.found {
		matched[f.session] = true
	}
	for _, f := range s.records {
		if !matched[f.session] {
			s.found = append(s.found, f)
		}
	}
}

// match returns nil for a text that is not wanted.
func (s *TextSearch[T]) match(e *codec.Event, offset int64, text Text) *Found[T] {
	if text.Body == "" || text.Time.Before(s.Filter.Since) {
		return nil
	}
	location, inFile := transcript.LocationOf(e)
	if !inFile || !agent.IsPromptHistory(location.Path) {
		text.Session = e.CorrelationID
	}
	value, wanted := s.Match(text)
	if !wanted {
		return nil
	}
	found := &Found[T]{Value: value, session: strings.Clone(text.Session), fromHook: e.Scope == codec.ScopeHook}
	if inFile {
		found.position = positionOf(location, offset)
	}
	return found
}

func (s *TextSearch[T]) readLine(_ *store.Log, e *codec.Event, line *transcript.Line) {
	matches := 0
	for i := range line.Entries {
		entry := &line.Entries[i]
		isData := entry.Kind == transcript.Call || entry.Kind == transcript.Result && line.FromHook()
		if entry.Kind == transcript.Workspace {
			continue
		}
		text := Text{Time: entry.Time, Kind: entry.Kind, Tool: entry.Tool, Body: entry.Text, IsData: isData}
		if found := s.match(e, line.Offset, text); found != nil {
			found.fingerprint = FingerprintOf(e, line, entry)
			s.found = append(s.found, *found)
			matches++
		}
	}
	source := sourceOf(e)
	if matches > 0 || s.inRecord[source] {
		return
	}
	when, _ := transcript.TimeOf(e)
	if len(line.Entries) > 0 {
		when = line.Entries[0].Time
	}
	if found := s.match(e, line.Offset, Text{Time: when, Kind: RecordText, Body: string(line.Text), IsData: !line.Damaged}); found != nil {
		found.fingerprint = Fingerprint{subject: transcript.Digest(found.session, string(RecordText))}
		s.records = append(s.records, *found)
		s.inRecord[source] = true
	}
}

// sourceOf names the generation of a file that an event is from, or else its session's hooks.
func sourceOf(e *codec.Event) uint64 {
	location, _ := transcript.LocationOf(e)
	return transcript.Digest(e.CorrelationID, location.Transcript, location.Lineage, strconv.Itoa(location.Generation))
}

// readEvent reads what has no lines.
func (s *TextSearch[T]) readEvent(log *store.Log, e *codec.Event) {
	location, inFile := transcript.LocationOf(e)
	switch {
	case inFile:
		s.rewrites.add(e, location)
		if transcript.Role(e.Name) == transcript.SidecarFile {
			s.readSidecar(e, location)
		}
	case e.Scope != codec.ScopeHook && e.Scope != codec.ScopeTranscript && e.Scope != codec.ScopeReel:
		s.readOtherEvent(log, e)
	}
}

func (s *TextSearch[T]) readSidecar(e *codec.Event, location transcript.Location) {
	body := string(e.Payload)
	if location.Start.Offset > 0 {
		body = s.overlaps[location.Transcript] + body
	}
	delete(s.overlaps, location.Transcript)
	if location.Start.Offset+int64(len(e.Payload)) != location.SizeBytes {
		s.overlaps[strings.Clone(location.Transcript)] = strings.Clone(body[max(len(body)-sidecarOverlapBytes, 0):])
	}
	when, _ := transcript.TimeOf(e)
	if found := s.match(e, location.Start.Offset, Text{Time: when, Kind: FileText, Body: body}); found != nil {
		found.fingerprint = Fingerprint{subject: transcript.Digest(found.session, string(FileText), filepath.Base(location.Path))}
		s.found = append(s.found, *found)
	}
}

func (s *TextSearch[T]) readOtherEvent(log *store.Log, e *codec.Event) {
	bodies := []string{string(e.Payload), e.Name}
	for _, key := range slices.Sorted(maps.Keys(e.Detail)) {
		if !strings.HasPrefix(key, "reel.") {
			bodies = append(bodies, e.Detail[key])
		}
	}
	for _, body := range bodies {
		if found := s.match(e, 0, Text{Time: e.Time, Kind: EventText, Body: body, IsData: true}); found != nil {
			found.fingerprint = Fingerprint{subject: transcript.Digest(log.ID, strconv.FormatUint(e.Seq, 10))}
			s.found = append(s.found, *found)
			return
		}
	}
}
