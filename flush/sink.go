package flush

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reel/reel/codec"
)

// ErrNoPosition is the answer of a sink that cannot keep its own position. The
// cursor is used instead, so after a crash that sink may be given frames again.
var ErrNoPosition = errors.New("sink keeps no position")

// Sink stores the frames of one log. A new ring is a new log whose numbers start
// again, so a sink that outlives rings keeps each apart, by [ring.Ring.ID].
type Sink interface {
	// Position returns the last frame that the sink durably holds, or 0.
	Position(ctx context.Context) (uint64, error)
	// Write stores consecutive frames, durably by the time it returns nil. It
	// skips those it already holds. It must not keep the payloads.
	Write(ctx context.Context, frames []Frame) error
}

// Preparer begins a sink's work on a batch while the rest of it is still being read and synced. It must
// store nothing: the frames may not be synced yet, and may never be written.
type Preparer interface {
	// Prepare is given each frame as it joins the batch. It may read the payload until Discard returns.
	Prepare(Frame)
	// Discard ends each batch, whether that was written or not.
	Discard()
}

// Frame is one entry of a log.
type Frame struct {
	Seq     uint64
	Payload []byte
	// More is true if the next frame belongs to the same batch. A loop never ends
	// a Write on such a frame.
	More bool
	// Lost marks a frame that was damaged or overwritten, and only keeps its
	// number. The first of a damaged run has the damaged bytes as its Payload.
	Lost bool
}

// After returns the frames that a sink at that position lacks. It fails if they would leave a gap.
func After(position uint64, frames []Frame) ([]Frame, error) {
	for len(frames) > 0 && frames[0].Seq <= position {
		frames = frames[1:]
	}
	for i, f := range frames {
		if want := position + 1 + uint64(i); f.Seq != want {
			return nil, fmt.Errorf("got frame %d where %d comes next", f.Seq, want)
		}
	}
	return frames, nil
}

// Names of the events, in scope "reel", that stand in for frames that are not events.
const (
	Tombstone   = "Tombstone"
	Undecodable = "Undecodable"
)

// Event decodes the frame. It cannot fail, so no frame can block a sink: a lost
// frame gives a Tombstone and other bytes give an Undecodable, with the bytes as
// payload. The event's payload points into the frame's.
func (f Frame) Event() codec.Event { return f.EventBy(new(codec.Decoder)) }

// EventBy is Event for a run of frames. The event's Detail is the decoder's.
func (f Frame) EventBy(decoder *codec.Decoder) codec.Event {
	name := Tombstone
	var detail map[string]string
	if !f.Lost {
		e, err := decoder.Decode(f.Payload)
		if err == nil {
			e.Seq = f.Seq
			return e
		}
		name = Undecodable
		detail = map[string]string{"cause": err.Error()}
	}
	return codec.Event{
		Seq: f.Seq, Time: time.Now().UTC(), Scope: codec.ScopeReel, Name: name, Handle: "reel", ActorKind: "system",
		Detail: detail, Payload: f.Payload[:min(len(f.Payload), codec.MaxPayloadBytes)],
	}
}
