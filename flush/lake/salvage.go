package lake

import (
	"bytes"
	"context"
	"iter"
	"os"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// Copy is the lake's copy of a frame. It does not say whether the frame's batch goes on.
type Copy struct {
	Log string
	flush.Frame
}

// Exists reports whether the lake has been made.
func (l Lake) Exists() bool {
	entries, _ := os.ReadDir(string(l))
	return len(entries) > 0
}

// Held returns the frames of a log that the lake has rows for.
func (l Lake) Held(ctx context.Context, log string) (held []archive.Range, err error) {
	if !l.Exists() {
		return nil, nil
	}
	err = l.with(ctx, func(opened *ducklake.Lake) error {
		held, err = heldFrames(opened, log)
		return err
	})
	return held, err
}

// Check fails if a query would. With deep, it also reads every event.
func (l Lake) Check(ctx context.Context, deep bool) error {
	if !l.Exists() {
		return nil
	}
	if err := l.tryReading(ctx); err != nil || !deep {
		return err
	}
	for _, err := range l.Copies(ctx, func(string, uint64) bool { return false }) {
		return err
	}
	return nil
}

// Copies returns the frames that wanted picks, in no promised order and perhaps more than
// once. It reads whatever it can of a damaged lake, and goes on after an error.
func (l Lake) Copies(ctx context.Context, wanted func(log string, seq uint64) bool) iter.Seq2[Copy, error] {
	return func(yield func(Copy, error) bool) {
		if !l.Exists() {
			return
		}
		var encoder codec.Encoder
		for row, err := range ducklake.Salvage(ctx, string(l), schema(), eventsTable) {
			var c Copy
			var e *codec.Event
			if err == nil {
				c.Log, e, err = eventOf(row)
			}
			if err == nil && !wanted(c.Log, e.Seq) {
				continue
			}
			if err == nil {
				c.Seq = e.Seq
				c.Payload, err = encoder.Encode(e)
				c.Payload = bytes.Clone(c.Payload)
			}
			if !yield(c, l.explain(err)) {
				return
			}
		}
	}
}

func (l Lake) tryReading(ctx context.Context) error {
	r, err := l.Read(ctx, Latest)
	if err != nil {
		return err
	}
	return r.Close()
}
