package session

import (
	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
)

// Walk reads events in the order recorded, a log at a time. It passes on every repeat; see [Deduper].
type Walk struct {
	Filter archive.Filter
	// Wanted, if set, picks the lines that are parsed.
	Wanted func(transcript.Dialect, []byte) bool
	// Event is passed each event, and then Line each of its lines. Either may be nil. What they get is valid during the call.
	Event func(log *store.Log, e *codec.Event)
	Line  func(log *store.Log, e *codec.Event, line *transcript.Line)
	// Lost is told of frames that cannot be read, after which the walk goes on.
	Lost func(error)
}

// Run walks the view's logs.
func (w Walk) Run(view *store.View) error {
	for i := range view.Logs {
		if err := w.runLog(&view.Logs[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w Walk) runLog(log *store.Log) error {
	assembler := transcript.Assembler{Wanted: w.Wanted, Before: BeforeIn(*log)}
	for e, err := range log.Events(w.Filter) {
		if archive.IsLost(err) {
			w.Lost(err)
			continue
		}
		if err != nil {
			return err
		}
		if w.Event != nil {
			w.Event(log, &e)
		}
		if w.Line == nil {
			continue
		}
		if err := assembler.Read(&e, func(line *transcript.Line) { w.Line(log, &e, line) }); err != nil {
			return err
		}
	}
	return nil
}
