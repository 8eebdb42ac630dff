package lake

import (
	"context"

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

// Write adds the frames that the lake lacks, as one snapshot.
func (s Sink) Write(ctx context.Context, frames []flush.Frame) error {
	return s.Lake.with(ctx, func(l *ducklake.Lake) error {
		if err := l.Lock(ctx); err != nil {
			return err
		}
		held, err := heldFrames(l, s.Log)
		if err != nil {
			return err
		}
		b, err := newBatch(l, s.Log)
		skipped := held.with(s.Absent...)
		for i := 0; i < len(frames) && err == nil; i++ {
			if seq := frames[i].Seq; !archive.Contains(skipped, seq) {
				e := frames[i].Event()
				held = held.with(archive.Range{First: seq, Last: seq})
				err = b.add(&e)
			}
		}
		if err != nil || len(b.rows) == 0 {
			return err
		}
		b.notes[heldNote+s.Log] = held.String()
		return b.commit(ctx)
	})
}
