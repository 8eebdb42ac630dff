package ring

import (
	"context"
	"errors"
	"io"
	"iter"
)

// Frames yields the frames from seq to the tail. Zero means the oldest. Each payload is valid until the next.
// It goes on after a *LappedError or a *DamageError, and ends with any other error.
func (r *Ring) Frames(seq uint64) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		reader := r.NewReader(seq)
		for {
			frame, err := reader.Next()
			if errors.Is(err, io.EOF) || !yield(frame, err) || !readsOn(err) {
				return
			}
		}
	}
}

// Follow is Frames that waits at the tail for more. When ctx ends, it yields the context's error.
func (r *Ring) Follow(ctx context.Context, seq uint64) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) { r.NewReader(seq).Follow(ctx)(yield) }
}

// Follow is [Ring.Follow] from where the reader is. After a break, the reader goes on with the next frame.
func (rd *Reader) Follow(ctx context.Context) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		for ctx.Err() == nil {
			frame, err := rd.Await(ctx)
			if !yield(frame, err) || !readsOn(err) {
				return
			}
		}
		yield(Frame{}, ctx.Err())
	}
}

// Await is Next that sleeps at the tail, until there is a frame or ctx ends.
func (rd *Reader) Await(ctx context.Context) (Frame, error) {
	for {
		frame, err := rd.Next()
		if !errors.Is(err, io.EOF) {
			return frame, err
		}
		if err := rd.ring.Wait(ctx, rd.want); err != nil {
			return Frame{}, err
		}
	}
}

// readsOn reports whether a reader has more to give after err.
func readsOn(err error) bool {
	_, lapped := errors.AsType[*LappedError](err)
	_, damaged := errors.AsType[*DamageError](err)
	return err == nil || lapped || damaged
}
