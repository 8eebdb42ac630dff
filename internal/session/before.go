package session

import (
	"slices"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
)

// How far before looks back.
const (
	beforeFrames = 1 << 14
	beforeBytes  = 4 << 20
)

// BeforeIn returns the function that a [transcript.Assembler] needs to look back in a log.
func BeforeIn(log store.Log) func(*codec.Event) ([]byte, error) {
	return func(frame *codec.Event) ([]byte, error) { return before(log, frame) }
}

// before returns the bytes that lead up to a transcript frame, as far as the recent frames of its log have them.
func before(log store.Log, frame *codec.Event) (text []byte, err error) {
	wanted, ok := transcript.LocationOf(frame)
	if !ok || wanted.Start.Offset == 0 {
		return nil, nil
	}
	type link struct {
		start transcript.Point
		text  []byte
	}
	links := map[transcript.Point]link{}
	for e, err := range log.Events(archive.Filter{Session: frame.CorrelationID, From: frame.Seq - min(frame.Seq, beforeFrames)}) {
		if err != nil && !archive.IsLost(err) {
			return nil, err
		} else if e.Seq >= frame.Seq {
			break
		}
		location, ok := transcript.LocationOf(&e)
		if end := location.Start.Offset + int64(len(e.Payload)); ok && location.Transcript == wanted.Transcript && len(e.Payload) > 0 &&
			end <= wanted.Start.Offset && end > wanted.Start.Offset-beforeBytes {
			links[location.Start.After(e.Payload)] = link{location.Start, slices.Clone(e.Payload)}
		}
	}
	var parts [][]byte
	for l, found := links[wanted.Start]; found; l, found = links[l.start] {
		parts = append(parts, l.text)
	}
	slices.Reverse(parts)
	return slices.Concat(parts...), nil
}
