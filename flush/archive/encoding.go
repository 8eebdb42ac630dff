package archive

import (
	"bytes"
	"errors"
	"runtime"
	"slices"

	"github.com/reel/reel/flush"
)

// maxCompressors bounds the memory for compressing on a machine with many cores.
const maxCompressors = 4

// compressorTurns are shared by all that a process writes, since more compressors than cores would only take memory.
var compressorTurns = make(chan struct{}, min(maxCompressors, runtime.GOMAXPROCS(0)))

// encoding is a block that another goroutine makes of the frames. Block and err are set once done is closed.
type encoding struct {
	frames []flush.Frame
	done   chan struct{}
	block  block
	err    error
}

func startEncoding(frames []flush.Frame) *encoding {
	e := &encoding{frames: frames, done: make(chan struct{})}
	go func() {
		defer close(e.done)
		compressorTurns <- struct{}{}
		defer func() { <-compressorTurns }()
		e.block, e.err = encodeBlock(frames)
	}()
	return e
}

// blockEncoder cuts frames into blocks of about blockBytes, and encodes each as soon as it is full.
// A huge frame is alone in its block. The zero value is ready.
type blockEncoder struct {
	started []*encoding
	// open has the frames of the block that is not full yet.
	open      []flush.Frame
	openBytes int
}

func (b *blockEncoder) add(f flush.Frame) {
	if len(f.Payload) >= flush.HugeBytes {
		b.cut()
	}
	b.open = append(b.open, f)
	b.openBytes += len(f.Payload) + 64
	if b.openBytes >= blockBytes {
		b.cut()
	}
}

func (b *blockEncoder) cut() {
	if len(b.open) == 0 {
		return
	}
	b.started = append(b.started, startEncoding(b.open))
	b.open = make([]flush.Frame, 0, len(b.open))
	b.openBytes = 0
}

// has reports whether the frames are just those that were added.
func (b *blockEncoder) has(frames []flush.Frame) bool {
	for _, e := range b.started {
		if len(frames) < len(e.frames) || !slices.EqualFunc(frames[:len(e.frames)], e.frames, isSameFrame) {
			return false
		}
		frames = frames[len(e.frames):]
	}
	return slices.EqualFunc(frames, b.open, isSameFrame)
}

// isSameFrame reads no payload that both have in the same memory.
func isSameFrame(a, b flush.Frame) bool {
	return a.Seq == b.Seq && a.More == b.More && a.Lost == b.Lost && bytes.Equal(a.Payload, b.Payload)
}

// encode returns the blocks of the frames, and resets the encoder. If other frames were added, they are dropped.
func (b *blockEncoder) encode(frames []flush.Frame) (blocks []block, err error) {
	defer b.reset()
	if !b.has(frames) {
		b.reset()
		for _, f := range frames {
			b.add(f)
		}
	}
	b.cut()
	for _, e := range b.started {
		<-e.done
		blocks = append(blocks, e.block)
		err = errors.Join(err, e.err)
	}
	return blocks, err
}

// reset returns once the frames are no longer in use.
func (b *blockEncoder) reset() {
	for _, e := range b.started {
		<-e.done
	}
	*b = blockEncoder{}
}

func encodeBlocks(frames []flush.Frame) ([]block, error) { return new(blockEncoder).encode(frames) }
