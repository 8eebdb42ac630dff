package socket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

const (
	// frameOverheadBytes is the most that a ring adds to a frame: its header and padding.
	frameOverheadBytes = 32 + 7
	roomPause          = 5 * time.Millisecond
)

// batch is the parameters of an append. An event with no time gets that of the append.
type batch struct {
	events []codec.Event
	sync   bool
}

// append puts the batch that decode gives in the ring, and returns its numbers once it is safe.
func (s *server) append(ctx context.Context, decode func() (batch, error)) ([]int64, error) {
	seqs, synced, err := s.commit(ctx, decode)
	if err != nil {
		return nil, err
	}
	safe := s.Ring.Check
	if synced {
		safe = s.Ring.Sync
	}
	if err := safe(); err != nil {
		return nil, s.doubt(err)
	}
	return seqs, nil
}

// commit holds one of s.batches, which the sync does not, so that any number of calls can share that.
func (s *server) commit(ctx context.Context, decode func() (batch, error)) (seqs []int64, synced bool, err error) {
	if err := acquire(ctx, s.batches, 1); err != nil {
		return nil, false, err
	}
	release := sync.OnceFunc(func() { s.batches.Release(1) })
	defer release()
	b, err := decode()
	if err != nil {
		return nil, false, err
	}
	frames, err := s.encode(b.events)
	if err != nil {
		return nil, false, err
	}
	if len(frames) <= fewEvents {
		release()
	}
	first, err := s.appendFrames(ctx, frames)
	seqs = make([]int64, len(frames))
	for i := range seqs {
		seqs[i] = int64(first) + int64(i)
	}
	return seqs, b.sync, err
}

var errNoRing = busy.errorf(`the ring is being replaced, or is damaged; nothing was appended, so try again, and see "reel status"`)

func (s *server) encode(events []codec.Event) ([][]byte, error) {
	stats, err := s.Ring.Stats()
	if err != nil {
		return nil, errNoRing
	}
	var encoder codec.Encoder
	frames := make([][]byte, len(events))
	sizeBytes := 0
	now := time.Now()
	for i, e := range events {
		if e.Time.IsZero() {
			e.Time = now
		}
		frame, err := encodeEvent(&encoder, &e)
		if err != nil {
			return nil, fmt.Errorf("event %d: %w", i+1, err)
		}
		sizeBytes += len(frame) + frameOverheadBytes
		if !spool.Fits(sizeBytes, stats.SizeBytes) {
			return nil, tooLarge.errorf("the batch would take more than half of the ring's %d KiB; send smaller batches, or raise ring.size",
				stats.SizeBytes>>10)
		}
		frames[i] = bytes.Clone(frame)
	}
	return frames, nil
}

// encodeEvent returns a frame that is valid until the encoder's next use.
func encodeEvent(encoder *codec.Encoder, e *codec.Event) ([]byte, error) {
	frame, err := encoder.Encode(e)
	if errors.Is(err, codec.ErrTooLarge) {
		return nil, tooLarge.errorf("%v", err)
	}
	if err != nil {
		return nil, err
	}
	if err := codec.CheckReserved(e); err != nil {
		return nil, invalid.errorf("%v", err)
	}
	return frame, nil
}

func (s *server) appendFrames(ctx context.Context, frames [][]byte) (first uint64, err error) {
	for {
		// Found out after the append, a replaced ring would leave the client in doubt.
		if s.Ring.Check() != nil {
			return 0, errNoRing
		}
		first, err = s.Ring.AppendBatch(frames)
		switch {
		case err == nil:
			return first, nil
		case errors.Is(err, ring.ErrStuck):
			return 0, busy.errorf("%v; nothing was appended, so try again", ring.ErrStuck)
		case !errors.Is(err, ring.ErrFull):
			return 0, s.doubt(err)
		}
		s.MakeRoom()
		select {
		case <-ctx.Done():
			return 0, busy.errorf(`%v; nothing was appended, so try again, and see "reel status"`, ring.ErrFull)
		case <-time.After(roomPause):
		}
	}
}

// doubt keeps the cause, which names the host's files, from the client.
func (s *server) doubt(cause error) error {
	s.Warn(fmt.Errorf("an append through the socket was not confirmed: %w", cause))
	return uncertain.errorf(`the ring failed during the append, so the batch is either whole or absent; see "reel status"`)
}
