package lake

import (
	"context"
	"maps"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// Sink writes one log to a lake. It is a [flush.Sink].
type Sink struct {
	Lake Lake
	// Log is the log's id.
	Log string
	// Absent are frames that this copy of the log lacks and has not lost: those before
	// a fork, or not yet pulled. They get no row, until a sink is given them without this.
	Absent []archive.Range
	// Identities, if set, is asked at each write who recorded the log. See [Lake.SetIdentities].
	Identities func() ([]Identity, error)
}

// Position returns the frame up to which the lake has all of the log.
func (s Sink) Position(ctx context.Context) (seq uint64, err error) {
	err = s.Lake.with(ctx, func(l *ducklake.Lake) error {
		held, err := heldFrames(l, s.Log)
		if done := held.with(s.Absent...); len(held) > 0 && done[0].First == 1 {
			seq = min(done[0].Last, held[len(held)-1].Last)
		}
		return err
	})
	return seq, err
}

// Write adds the frames that the lake lacks, as one snapshot. It first does any [Lake.Update] that is due.
func (s Sink) Write(ctx context.Context, frames []flush.Frame) error {
	return s.Lake.with(ctx, func(l *ducklake.Lake) error {
		if err := lockUpToDate(ctx, l); err != nil {
			return err
		}
		held, err := heldFrames(l, s.Log)
		if err != nil {
			return err
		}
		skipped := held.with(s.Absent...)
		events := make([]codec.Event, 0, len(frames))
		var added []archive.Range
		var decoder codec.Decoder
		for _, frame := range frames {
			if !archive.Contains(skipped, frame.Seq) {
				e := frame.EventBy(&decoder)
				e.Detail = maps.Clone(e.Detail)
				events = append(events, e)
				added = archive.Extend(added, frame.Seq)
			}
		}
		if len(events) == 0 {
			return nil
		}
		return s.add(ctx, l, events, held.with(added...))
	})
}

// add derives the other tables while that of the events is being written.
func (s Sink) add(ctx context.Context, l *ducklake.Lake, events []codec.Event, held ranges) error {
	rows := make([]ducklake.Row, len(events))
	for i := range events {
		rows[i] = eventRow(s.Log, &events[i])
	}
	staging := l.Stage()
	defer staging.Close()
	if err := staging.Add(ctx, map[string][]ducklake.Row{eventsTable: rows}); err != nil {
		return err
	}
	b, err := newBatch(l.Note)
	if err != nil {
		return err
	}
	for i := range events {
		if err := b.derive(s.Log, &events[i]); err != nil {
			return err
		}
	}
	if err := s.addIdentities(b); err != nil {
		return err
	}
	b.finish()
	b.notes[heldNote+s.Log] = held.String()
	if err := staging.Add(ctx, b.rows); err != nil {
		return err
	}
	return staging.Commit(b.notes)
}

func (s Sink) addIdentities(b *batch) error {
	if s.Identities == nil {
		return nil
	}
	identities, err := s.Identities()
	if err != nil {
		return err
	}
	return b.addIdentities(s.Log, identities)
}

// lockUpToDate takes the writer's lock on a lake of the current version. Only a holder of that lock changes the version.
func lockUpToDate(ctx context.Context, l *ducklake.Lake) error {
	for {
		if err := l.Lock(ctx); err != nil {
			return err
		}
		_, current, err := isCurrent(l)
		if err != nil || current {
			l.Use(schema())
			return err
		}
		l.Unlock()
		if err := updateIfOld(ctx, l, nil); err != nil {
			return err
		}
	}
}
