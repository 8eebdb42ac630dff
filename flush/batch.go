package flush

import (
	"sync"
	"time"
)

const (
	// frameOverheadBytes makes empty frames fill a batch too, as they fill a ring.
	frameOverheadBytes = 40
	chunkBytes         = 256 << 10
)

type chunk = [chunkBytes]byte

// spareChunks are shared by all loops, so an idle one holds no memory.
var spareChunks = sync.Pool{New: func() any { return new(chunk) }}

// batch holds the frames that a sink is about to get.
type batch struct {
	frames []Frame
	// chunks have the copies, and free is what is left of the last.
	chunks    []*chunk
	free      []byte
	sizeBytes int
	began     time.Time
	urgent    bool
}

// add copies the payload if it is borrowed, and must outlast the reader's next frame.
func (b *batch) add(f Frame, isBorrowed bool, limitBytes int) {
	if len(b.frames) == 0 {
		b.began = time.Now()
	}
	b.sizeBytes += len(f.Payload) + frameOverheadBytes
	// The frame that completes the batch is written before the reader moves on.
	if isBorrowed && (f.More || b.sizeBytes < limitBytes) {
		f.Payload = b.copyOf(f.Payload)
	}
	b.frames = append(b.frames, f)
}

func (b *batch) copyOf(payload []byte) []byte {
	if len(payload) > chunkBytes/4 {
		return append([]byte{}, payload...)
	}
	if len(payload) > len(b.free) {
		c := spareChunks.Get().(*chunk)
		b.chunks = append(b.chunks, c)
		b.free = c[:]
	}
	n := copy(b.free, payload)
	copied := b.free[:n:n]
	b.free = b.free[n:]
	return copied
}

func (b *batch) reset() {
	for _, c := range b.chunks {
		spareChunks.Put(c)
	}
	clear(b.frames)
	*b = batch{frames: b.frames[:0]}
}
