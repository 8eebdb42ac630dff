package session

import (
	"errors"
	"slices"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
)

// How far Before looks back.
const (
	beforeFrames = 1 << 14
	beforeBytes  = 4 << 20
)

// Before returns the bytes that lead up to a transcript frame, as far as the recent frames of its log have them.
func Before(log store.Log, frame *codec.Event) (text []byte, err error) {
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
		if _, lost := errors.AsType[*archive.LostError](err); err != nil && !lost {
			return nil, err
		} else if e.Seq >= frame.Seq {
			break
		}
		place, ok := transcript.LocationOf(&e)
		if end := place.Start.Offset + int64(len(e.Payload)); ok && place.Transcript == wanted.Transcript && len(e.Payload) > 0 &&
			end <= wanted.Start.Offset && end > wanted.Start.Offset-beforeBytes {
			links[place.Start.After(e.Payload)] = link{place.Start, slices.Clone(e.Payload)}
		}
	}
	var parts [][]byte
	for l, found := links[wanted.Start]; found; l, found = links[l.start] {
		parts = append(parts, l.text)
	}
	slices.Reverse(parts)
	return slices.Concat(parts...), nil
}
