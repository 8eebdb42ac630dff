package store

import (
	"bytes"
	"errors"
	"iter"
	"slices"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/archive"
)

// maxHeldBytes bounds the events that Split keeps for sessions that it has not seen the end of.
const maxHeldBytes = 256 << 20

// Split calls visit for each of the sessions, in any order, with a view that has at
// least that session's events and must not be closed. It reads the logs once for all,
// and the views are served from memory. A session that does not fit there, or is in
// a damaged block, gets v itself.
func (v *View) Split(sessions []archive.Session, visit func(archive.Session, *View)) error {
	s := splitter{whole: v, parts: map[string]*part{}}
	among := map[string]bool{}
	for _, session := range sessions {
		s.parts[session.ID], among[session.ID] = &part{Session: session}, session.TranscriptBytes <= maxHeldBytes
	}
	for i, log := range v.Logs {
		for e, err := range log.stored(archive.Filter{Among: among}) {
			if _, lost := errors.AsType[*archive.LostError](err); err != nil && !lost {
				return err
			}
			if p := s.parts[e.CorrelationID]; p != nil && s.hold(p, i, &e) {
				delete(s.parts, p.ID)
				s.heldBytes -= p.heldBytes
				visit(p.Session, s.viewOf(p))
			}
		}
	}
	for _, p := range s.parts {
		visit(p.Session, v)
	}
	return nil
}

type splitter struct {
	whole     *View
	parts     map[string]*part
	heldBytes int
	encoder   codec.Encoder
}

// part is what has been read of one session.
type part struct {
	archive.Session
	logs       []Log
	heldFrames int64
	heldBytes  int
	givenUp    bool
}

// viewOf also has the logs with none of the session's frames, since they may have lost some.
func (s *splitter) viewOf(p *part) *View {
	view := &View{}
	for _, log := range s.whole.Logs {
		if i := slices.IndexFunc(p.logs, func(l Log) bool { return l.ID == log.ID }); i >= 0 {
			view.Logs = append(view.Logs, p.logs[i])
			continue
		}
		if open, err := log.Losses(); err != nil || len(open) > 0 {
			log.held = []codec.Event{}
			view.Logs = append(view.Logs, log)
		}
	}
	return view
}

// hold keeps a copy of e, and reports whether the session is now whole.
func (s *splitter) hold(p *part, log int, e *codec.Event) bool {
	if p.givenUp {
		return false
	}
	// The event's strings point into a block, which should not stay in memory for them.
	frame, err := s.encoder.Encode(e)
	own, undecoded := codec.Decode(bytes.Clone(frame))
	if err != nil || undecoded != nil || s.heldBytes+len(frame) > maxHeldBytes {
		s.heldBytes -= p.heldBytes
		p.logs, p.givenUp = nil, true
		return false
	}
	if id := s.whole.Logs[log].ID; !slices.ContainsFunc(p.logs, func(l Log) bool { return l.ID == id }) {
		p.logs = append(p.logs, s.whole.Logs[log])
	}
	last := &p.logs[len(p.logs)-1]
	own.Seq, p.heldFrames = e.Seq, p.heldFrames+1
	last.held, p.heldBytes, s.heldBytes = append(last.held, own), p.heldBytes+len(frame), s.heldBytes+len(frame)
	return p.heldFrames == p.Frames
}

func (l Log) heldEvents(f archive.Filter) iter.Seq2[codec.Event, error] {
	return func(yield func(codec.Event, error) bool) {
		for i := range l.held {
			if f.Match(&l.held[i]) && !yield(l.held[i], nil) {
				return
			}
		}
	}
}
