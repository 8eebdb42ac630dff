package codec

import (
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/reel/reel/codec/internal/fb"
)

// maxSpareBytes bounds the room that a buffer gets for larger events to come.
const maxSpareBytes = 1 << 20

var identifier = []byte(fb.EventIdentifier)

// Encoder encodes events into a buffer that it reuses. The zero value is ready.
type Encoder struct {
	builder *flatbuffers.Builder
	details Pairs
	pairs   []flatbuffers.UOffsetT
}

// Encode returns e as FlatBuffers, valid until the next call. Equal events give
// equal bytes. The errors are those of [Event.Validate].
func (enc *Encoder) Encode(e *Event) ([]byte, error) {
	details := enc.details.Of(e.Detail)
	if err := e.validateWith(details); err != nil {
		return nil, err
	}
	// The builder grows by doubling and copying, which a large payload should not pay for.
	if need := len(e.Payload) + 2048; enc.builder == nil || cap(enc.builder.Bytes) < need {
		enc.builder = flatbuffers.NewBuilder(need + min(need/8, maxSpareBytes))
	}
	b := enc.builder
	b.Reset()
	payload := b.CreateByteVector(e.Payload)
	detail := enc.detail(details)
	scope, name, correlationID := b.CreateString(e.Scope), b.CreateString(e.Name), b.CreateString(e.CorrelationID)
	handle, actorKind := b.CreateString(e.Handle), b.CreateString(e.ActorKind)

	fb.EventStart(b)
	fb.EventAddSeq(b, e.Seq)
	fb.EventAddTs(b, e.Time.UnixMicro())
	fb.EventAddScope(b, scope)
	fb.EventAddEvent(b, name)
	fb.EventAddCorrelationId(b, correlationID)
	fb.EventAddHandle(b, handle)
	fb.EventAddActorKind(b, actorKind)
	fb.EventAddDunbarLayer(b, e.DunbarLayer)
	fb.EventAddDetail(b, detail)
	fb.EventAddPayload(b, payload)
	fb.EventAddAlarmImmediate(b, e.AlarmImmediate)
	b.FinishWithFileIdentifier(fb.EventEnd(b), identifier)
	return b.FinishedBytes(), nil
}

func (enc *Encoder) detail(details []Pair) flatbuffers.UOffsetT {
	if len(details) == 0 {
		return 0
	}
	b := enc.builder
	enc.pairs = enc.pairs[:0]
	for _, pair := range details {
		k := b.CreateString(pair.Key)
		v := b.CreateString(pair.Value)
		fb.PairStart(b)
		fb.PairAddKey(b, k)
		fb.PairAddValue(b, v)
		enc.pairs = append(enc.pairs, fb.PairEnd(b))
	}
	return b.CreateVectorOfTables(enc.pairs)
}
