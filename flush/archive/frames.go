package archive

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
)

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

// framesOf returns the frames of a block from seq on.
func (s *segment) framesOf(e *entry, seq uint64) ([]flush.Frame, error) {
	plainBytes, _ := s.describe(e)
	switch {
	case plainBytes < flush.HugeBytes:
		spare := spareBuffers.Get().(*buffers)
		defer spareBuffers.Put(spare)
		return s.framesThrough(spare, e, seq)
	case e.Count > 1:
		return s.framesThrough(new(buffers), e, seq)
	default:
		return s.hugeFrameOf(e)
	}
}

// framesThrough returns frames that share no memory with the buffers.
func (s *segment) framesThrough(b *buffers, e *entry, seq uint64) ([]flush.Frame, error) {
	events, err := s.eventsOf(e, b)
	if err != nil {
		return nil, err
	}
	defer clear(events)
	// An encoder remembers keys, which point into the buffers, so it must not outlast the block.
	return appendFrames(nil, new(codec.Encoder), events[seq-e.First:])
}

func (s *segment) hugeFrameOf(e *entry) ([]flush.Frame, error) {
	frame, err := flush.Share(fmt.Sprint(s.file.Name(), s.marker, e.First), func() (flush.Frame, error) {
		events, err := s.eventsOf(e, new(buffers))
		if err != nil {
			return flush.Frame{}, err
		}
		debug.FreeOSMemory() // the compressed copy goes before the next is made
		frames, err := appendFrames(nil, new(codec.Encoder), events)
		if err != nil {
			return flush.Frame{}, err
		}
		return frames[0], nil
	})
	if err != nil {
		return nil, err
	}
	return []flush.Frame{frame}, nil
}

// appendFrames adds events as the frames that they were in the ring.
func appendFrames(frames []flush.Frame, encoder *codec.Encoder, events []codec.Event) ([]flush.Frame, error) {
	for _, e := range events {
		seq := e.Seq
		more := unmarkMore(&e)
		e.Seq = 0
		payload, err := encoder.Encode(&e)
		if err != nil {
			return nil, fmt.Errorf("frame %d: %w", seq, err)
		}
		if len(payload) < blockBytes {
			payload = bytes.Clone(payload)
		} else { // it takes the encoder's buffer
			*encoder = codec.Encoder{}
		}
		frames = append(frames, flush.Frame{Seq: seq, Payload: payload, More: more})
	}
	return frames, nil
}
