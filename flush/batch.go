package flush

import "time"

// frameOverheadBytes makes empty frames fill a batch too, as they fill a ring.
const frameOverheadBytes = 40

// batch holds copies of the frames that a sink is about to get.
type batch struct {
	frames    []Frame
	arena     []byte
	sizeBytes int
	began     time.Time
	urgent    bool
}

func (b *batch) add(f Frame, limitBytes int) {
	if len(b.frames) == 0 {
		b.began = time.Now()
	}
	b.sizeBytes += len(f.Payload) + frameOverheadBytes
	// The frame that completes the batch is written before the reader moves on.
	if f.More || b.sizeBytes < limitBytes {
		if len(f.Payload) > cap(b.arena)-len(b.arena) {
			b.arena = make([]byte, 0, max(len(f.Payload), min(limitBytes, 4*cap(b.arena)+4096)))
		}
		start := len(b.arena)
		b.arena = append(b.arena, f.Payload...)
		f.Payload = b.arena[start:len(b.arena):len(b.arena)]
	}
	b.frames = append(b.frames, f)
}

func (b *batch) reset() {
	clear(b.frames)
	*b = batch{frames: b.frames[:0], arena: b.arena[:0]}
}
