package flush

import (
	"errors"
	"io"
	"io/fs"

	"github.com/reel/reel/ring"
)

// Cold is the copy of a log that outlasts the ring.
type Cold interface {
	// Read returns consecutive frames that start at seq, as many as is convenient,
	// or none if the copy ends before seq. The caller may keep them.
	Read(seq uint64) ([]Frame, error)
}

// Log is one sequence of frames, wherever they lie. Ring or Cold may be nil.
type Log struct {
	Ring *ring.Ring
	Cold Cold
	// First is the log's first frame. Zero means 1.
	First uint64
	// Resolve, if set, maps a payload in the ring to the one it stands for. If the
	// error matches fs.ErrNotExist, the frame is read from Cold.
	Resolve func(payload []byte) ([]byte, error)
	// Replace, if set, is given each frame that is read, and returns it or its stand-in.
	Replace func(Frame) (Frame, error)
}

// Reader reads a log in order, with no gap.
type Reader struct {
	log  Log
	next uint64
	hot  *ring.Reader
	cold []Frame
	// Frames before hotAgain are not to be had from the ring.
	hotAgain uint64
	damaged  []byte
	// Frames before coldAgain are not to be had from the cold copy either.
	coldAgain uint64
	// isBorrowed is true if the last frame is in the buffer of the ring's reader.
	isBorrowed bool
}

// NewReader returns a reader whose first frame is seq, or the log's first if that is later.
func (l Log) NewReader(seq uint64) *Reader { return &Reader{log: l, next: max(seq, l.First, 1)} }

// Next returns the next frame, valid until the next call, or io.EOF at the end,
// where a later call may find more. A frame that neither copy has is Lost.
func (r *Reader) Next() (Frame, error) {
	f, err := r.nextStored()
	if err != nil || r.log.Replace == nil {
		return f, err
	}
	return r.log.Replace(f)
}

func (r *Reader) nextStored() (Frame, error) {
	if len(r.cold) == 0 && r.log.Ring != nil && r.next >= r.hotAgain {
		if f, found, err := r.nextHot(); found || err != nil {
			r.isBorrowed = true
			return f, err
		}
		r.hot = nil
	}
	if len(r.cold) == 0 && r.log.Cold != nil && r.next >= r.coldAgain {
		var err error
		r.cold, err = r.log.Cold.Read(r.next)
		if err != nil {
			return Frame{}, err
		} else if len(r.cold) == 0 {
			r.coldAgain = r.hotAgain
		}
	}
	f := Frame{Seq: r.next, Payload: r.damaged, Lost: true}
	if len(r.cold) > 0 {
		f = r.cold[0]
		r.cold = r.cold[1:]
		if len(r.cold) == 0 { // even an empty slice would keep them all in memory
			r.cold = nil
		}
	} else if r.log.Ring == nil {
		return Frame{}, io.EOF
	}
	r.next++
	r.damaged = nil
	r.isBorrowed = false
	return f, nil
}

func (r *Reader) nextHot() (f Frame, found bool, err error) {
	if r.hot == nil {
		r.hot = r.log.Ring.NewReader(r.next)
	}
	frame, err := r.hot.Next()
	if err == nil && r.log.Resolve != nil {
		frame.Payload, err = r.log.Resolve(frame.Payload)
		if err != nil {
			r.hot = nil
		}
	}
	if err == nil {
		r.next++
		return Frame{Seq: frame.Seq, Payload: frame.Payload, More: frame.More}, true, nil
	}
	if lapped, ok := errors.AsType[*ring.LappedError](err); ok {
		r.hotAgain = lapped.First + lapped.Missed
	} else if damage, ok := errors.AsType[*ring.DamageError](err); ok {
		r.hotAgain = damage.First + damage.Lost
		r.damaged = damage.Bytes
	} else if !errors.Is(err, fs.ErrNotExist) {
		return Frame{}, false, err
	}
	return Frame{}, false, nil
}
