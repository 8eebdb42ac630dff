package spool

import (
	"bytes"
	"errors"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/ring"
)

const (
	// maxPendingBytes is how much is gathered for one overflow file, which costs a sync.
	maxPendingBytes = 4 << 20
	// maxRoomAttempts bounds the race with other writers for space that was just freed.
	maxRoomAttempts = 8
)

// Writer puts events in a spool: in the ring if it can, else in overflow files.
// It belongs to one goroutine.
type Writer struct {
	Spool Spool
	// Ring is nil if it cannot be opened.
	Ring *ring.Ring
	// OverflowLimit gives the most disk that overflow files may use. It is asked only when one is needed.
	OverflowLimit func() int64
	// Drain, if set, has a flusher empty the spool. The writer calls it when the
	// ring is full, and after an overflow file, so that frames keep their order.
	// Once it fails it is not called again.
	Drain func() error
	// DrainErr is the error that ended the use of Drain.
	DrainErr error

	encoder      codec.Encoder
	pending      [][]byte
	pendingBytes int
	spilled      bool // an overflow file waits, and later frames must not overtake it
}

// Fits reports whether a frame goes through a ring of that size whole. Half is the
// limit, so that a flusher that lingers over a small batch never keeps one out.
func Fits(frameBytes int, ringBytes int64) bool { return int64(frameBytes) <= ringBytes/2 }

// Append puts e in the ring, or fails.
func (w *Writer) Append(e *codec.Event) (seq uint64, err error) {
	frame, err := w.encoder.Encode(e)
	if err != nil {
		return 0, err
	}
	return w.append(frame)
}

func (w *Writer) append(frame []byte) (uint64, error) {
	stats, err := w.Ring.Stats()
	if err != nil {
		return 0, err
	}
	if !Fits(len(frame), stats.SizeBytes) {
		return 0, ring.ErrTooLarge
	}
	for attempt := 0; ; attempt++ {
		seq, err := w.Ring.Append(frame)
		if !errors.Is(err, ring.ErrFull) || attempt == maxRoomAttempts || !w.drain() {
			return seq, err
		}
	}
}

func (w *Writer) drain() bool {
	if w.Drain == nil || w.DrainErr != nil {
		return false
	}
	w.DrainErr = w.Drain()
	return w.DrainErr == nil
}

// Overflow puts e in an overflow file of its own, and returns the file's id.
func (w *Writer) Overflow(e *codec.Event) (id string, err error) {
	frame, err := w.encoder.Encode(e)
	if err != nil {
		return "", err
	}
	w.encoder = codec.Encoder{} // its buffer is as large as the frame
	return w.Spool.publishOverflow([][]byte{frame}, w.OverflowLimit())
}

// Put takes e by whichever way works. It is safe once Flush has returned.
func (w *Writer) Put(e *codec.Event) error {
	frame, err := w.encoder.Encode(e)
	if err != nil {
		return err
	}
	if w.Ring != nil && len(w.pending) == 0 && !w.spilled {
		if _, err := w.append(frame); err == nil {
			return nil
		}
	}
	w.pendingBytes += len(frame)
	if w.pendingBytes < maxPendingBytes && (w.Drain == nil || w.DrainErr != nil) {
		w.pending = append(w.pending, bytes.Clone(frame))
		return nil
	}
	w.pending = append(w.pending, frame)
	w.encoder = codec.Encoder{} // its buffer may be huge, and a drain needs as much
	return w.Flush()
}

// Flush publishes what Put could not append.
func (w *Writer) Flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	_, err := w.Spool.publishOverflow(w.pending, w.OverflowLimit())
	w.pending = nil
	w.pendingBytes = 0
	if err == nil {
		w.spilled = !w.drain()
	}
	return err
}
