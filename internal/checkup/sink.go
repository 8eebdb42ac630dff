// Package checkup checks each session's recorded transcript as it ends, and keeps a
// note on each that needs repair. A session with a note is checked again whenever
// more of it is recorded, which is how a repair clears it.
package checkup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/plain"
	"github.com/reel/reel/internal/restore"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

// maxBytes keeps the flusher small. "reel check" takes larger transcripts.
const maxBytes = 256 << 20

// Sink reads a log for the ends of sessions.
type Sink struct {
	Store  store.Store
	Spools []spool.Spool
}

// Position returns flush.ErrNoPosition. A second check gives what the first did.
func (Sink) Position(context.Context) (uint64, error) { return 0, flush.ErrNoPosition }

// Write checks the sessions that the frames end, or add to after a note.
func (s Sink) Write(ctx context.Context, frames []flush.Frame) error {
	due := map[string]bool{}
	for _, frame := range frames {
		e := frame.Event()
		ended := e.Scope == codec.ScopeHook && strings.EqualFold(e.Name, "SessionEnd")
		if _, seen := due[e.CorrelationID]; e.CorrelationID != "" && (ended || !seen && e.Scope == codec.ScopeTranscript) {
			due[strings.Clone(e.CorrelationID)] = ended || noted(s.Store, e.CorrelationID)
		}
	}
	if maps.DeleteFunc(due, func(_ string, wanted bool) bool { return !wanted }); len(due) == 0 {
		return nil
	}
	view, err := s.Store.View(s.Spools...)
	if err != nil {
		return err
	}
	defer view.Close()
	for session := range due {
		if err := errors.Join(s.check(view, session), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (s Sink) check(view *store.View, session string) error {
	catalog, err := restore.Scan(view, session, time.Time{})
	if err != nil {
		return err
	}
	if len(catalog.Transcripts) == 0 || catalog.Transcripts[0].Role != capture.Main {
		return erase(s.Store, session)
	}
	t := catalog.Transcripts[0]
	note := Note{Session: session, Path: t.Path}
	switch plan, _ := t.Latest(); {
	case plan.SizeBytes() > maxBytes:
		return erase(s.Store, session)
	case plan.Missing != nil: // a note with no problem waits for the rest
	default:
		if note.Problem, err = problemIn(catalog, plan); err != nil {
			return err
		} else if note.Problem == "" {
			return erase(s.Store, session)
		}
	}
	return note.save(s.Store)
}

// problemIn fails only if the record cannot be read.
func problemIn(catalog *restore.Catalog, plan restore.Plan) (string, error) {
	var scratch restore.Scratch
	defer scratch.Close()
	recorded, err := scratch.Copies([]*restore.Catalog{catalog}, func(t *restore.Transcript) bool { return t == plan.Transcript && len(t.Generations) > 1 })
	if err != nil {
		return "", err
	}
	text, input := io.Pipe()
	written := make(chan error)
	go func() {
		err := catalog.WriteTo(input, plan)
		input.Close()
		written <- err
	}()
	faults, err := transcript.Check(text, recorded...)
	text.Close()
	if unread := <-written; unread != nil && !errors.Is(unread, io.ErrClosedPipe) {
		return "", unread
	}
	switch faults = slices.DeleteFunc(faults, func(f transcript.Fault) bool { return !f.IsError() }); {
	case err != nil, len(faults) == 0: // what cannot be checked is not known to need repair
		return "", nil
	default:
		return fmt.Sprintf("%s, the first on line %d: %.200s", plain.Count(len(faults), "error"), faults[0].Line, faults[0].Cause), nil
	}
}
