package ring

import (
	"errors"
	"io"
	"runtime/debug"

	"github.com/cespare/xxhash/v2"
)

const (
	maxDamageBytes = 64 << 20
	// maxKeptBytes bounds the buffer that a reader holds on to after a large frame.
	maxKeptBytes = 2 << 20
)

// Frame is one appended payload.
type Frame struct {
	Seq     uint64
	Payload []byte
	// More is true if the next frame belongs to the same batch.
	More bool
}

// Reader reads frames in order. It holds no space: use package cursor for that.
type Reader struct {
	ring   *Ring
	want   uint64   // the next frame to return
	at     position // a boundary at or before want; zero until the first read
	end    position // the tail when last seen
	buffer []byte
}

// NewReader returns a reader whose first frame is seq. Zero means the oldest frame
// in the ring at the first read.
func (r *Ring) NewReader(seq uint64) *Reader { return &Reader{ring: r, want: seq} }

// Next returns the next frame, which may not be synced yet. Its payload is a
// checked copy, valid until the next call. The error is io.EOF at the tail, where
// a later call may find more. After a *LappedError or a *DamageError, reading goes on.
func (rd *Reader) Next() (f Frame, err error) {
	defer rd.ring.catchFault(debug.SetPanicOnFault(true), &err)
	f, _, err = rd.next(false)
	return f, err
}

// View is Next without the copy: it passes visit a payload that lies in the
// mapping, and that visit must neither change nor keep. The frame must stay
// unreleased meanwhile; if it does not, View returns a *LappedError afterwards.
// The frame that wraps is copied, as is every frame of a ring that any writer
// has opened with Overwrite.
func (rd *Reader) View(visit func(Frame) error) (err error) {
	defer rd.ring.catchFault(debug.SetPanicOnFault(true), &err)
	f, offset, err := rd.next(rd.ring.state.overwrites.Load() == 0)
	if err != nil {
		return err
	}
	copied := len(f.Payload) == 0 || len(rd.buffer) > 0 && &f.Payload[0] == &rd.buffer[0]
	if err := visit(f); err != nil {
		return err
	}
	if !copied && rd.lapped(offset) {
		return &LappedError{First: f.Seq, Missed: 1}
	}
	return nil
}

func (rd *Reader) next(inPlace bool) (f Frame, offset uint64, err error) {
	a, head := rd.ring.area, &rd.ring.state.head
	if cap(rd.buffer) > maxKeptBytes {
		rd.buffer = nil
	}
	for {
		if rd.want >= rd.end.seq || rd.at.seq != rd.want || rd.at.offset < head.offset() {
			if err := rd.locate(); err != nil {
				return Frame{}, 0, err
			}
		}
		at := rd.at
		h, next, intact := a.step(at, rd.end)
		var payload []byte
		if intact {
			payload = rd.bytes(at.offset+frameHeaderBytes, h.payloadBytes(), inPlace)
			intact = xxhash.Sum64(payload) == h.sum
		}
		if !intact {
			payload = a.copyOut(nil, at.offset, min(next.offset-at.offset, a.size(), maxDamageBytes))
		}
		if rd.lapped(at.offset) {
			continue
		}
		rd.ring.passed(at.offset, next.offset)
		seq := rd.want
		rd.at, rd.want = next, max(seq, next.seq)
		if next.seq <= seq {
			continue
		}
		if !intact {
			return Frame{}, 0, &DamageError{First: seq, Lost: next.seq - seq, Bytes: payload}
		}
		return Frame{Seq: seq, Payload: payload, More: h.more()}, at.offset, nil
	}
}

// lapped reports whether the frame at offset has been given up. A writer moves the
// head before it reuses space, so false proves that the bytes read so far were stable.
func (rd *Reader) lapped(offset uint64) bool {
	loadFence()
	return rd.ring.state.head.offset() > offset
}

func (rd *Reader) bytes(offset, n uint64, inPlace bool) []byte {
	if b, contiguous := rd.ring.area.view(offset, n); inPlace && contiguous {
		return b
	}
	rd.buffer = rd.ring.area.copyOut(rd.buffer, offset, n)
	return rd.buffer
}

// locate brings the reader to the boundary for the frame that it wants.
func (rd *Reader) locate() error {
	b, err := rd.ring.bounds()
	if err != nil {
		return rd.ring.named(err)
	}
	if rd.want == 0 {
		rd.want = b.head.seq
	}
	if rd.want < b.head.seq {
		lapped := &LappedError{First: rd.want, Missed: b.head.seq - rd.want}
		rd.want = b.head.seq
		return lapped
	}
	if rd.want >= b.tail.seq {
		rd.at = b.tail
		return io.EOF
	}
	from := b.head
	for _, known := range [...]position{b.synced, rd.at} {
		if known.seq <= rd.want && known.offset < b.tail.offset {
			from = later(from, known)
		}
	}
	rd.at, rd.end = rd.ring.area.seek(from, b.tail, rd.want), b.tail
	return nil
}

// Verify checks the header and every frame. It returns how many frames are good,
// and an error that joins ErrHeader or one *DamageError for each damaged run.
func (r *Ring) Verify() (good uint64, err error) {
	problems := []error{r.guarded(func() error {
		if !r.state.sound(r.area.salt) || !r.identity.intactIn(r.mapping) {
			return ErrHeader
		}
		return nil
	})}
	stats, err := r.Stats()
	for rd := r.NewReader(0); err == nil && rd.want <= stats.Last; {
		var lapped *LappedError
		var damage *DamageError
		_, err = rd.Next()
		switch {
		case err == nil:
			good++
		case errors.As(err, &damage):
			problems, err = append(problems, r.named(err)), nil
		case errors.As(err, &lapped), errors.Is(err, io.EOF):
			err = nil
		}
	}
	return good, errors.Join(append(problems, err)...)
}
