package codec

import (
	"slices"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/reel/reel/codec/internal/fb"
)

// usualDetails is more than any event of Reel's own has.
const usualDetails = 16

// Decode reads an event. Its Payload points into frame; nothing else does. The
// error matches ErrMalformed, or is one of [Event.Validate].
func Decode(frame []byte) (Event, error) { return new(Decoder).Decode(frame) }

// Decoder is quicker than [Decode] for a run of events that are much alike, as a transcript's frames are. The zero value is ready.
type Decoder struct {
	// last is the latest event, and pairs has its details in the order that they were read.
	last  Event
	pairs []Pair
	// budgetBytes is how much more text the event may have.
	budgetBytes int
}

// Decode is as the function, but the event's Detail must not be changed, and is valid only until the next call.
func (d *Decoder) Decode(frame []byte) (e Event, err error) {
	// Go's FlatBuffers has no verifier: a bad offset is a panic.
	defer func() {
		if recover() != nil {
			*d = Decoder{}
			e, err = Event{}, ErrMalformed
		}
	}()
	if !fb.EventBufferHasIdentifier(slices.Clip(frame)) {
		return Event{}, ErrMalformed
	}
	table := root(frame)
	d.budgetBytes = MaxTextBytes + len(DetailOverflow) + overflowSlackBytes + len(DetailScrubbed) + scrubbedSlackBytes
	d.last = Event{
		Seq:            table.Seq(),
		Time:           time.UnixMicro(table.Ts()).UTC(),
		Scope:          d.text(table.Scope(), d.last.Scope),
		Name:           d.text(table.Event(), d.last.Name),
		CorrelationID:  d.text(table.CorrelationId(), d.last.CorrelationID),
		Handle:         d.text(table.Handle(), d.last.Handle),
		ActorKind:      d.text(table.ActorKind(), d.last.ActorKind),
		DunbarLayer:    table.DunbarLayer(),
		AlarmImmediate: table.AlarmImmediate(),
		Detail:         d.detail(&table),
		Payload:        slices.Clip(table.PayloadBytes()),
	}
	if d.budgetBytes < 0 {
		return Event{}, errTextTooLarge()
	}
	details := d.pairs
	if len(details) != len(d.last.Detail) || len(details) != table.DetailLength() { // there are very many, or a key is repeated
		details = new(Pairs).Of(d.last.Detail)
	}
	if err := d.last.validateWith(details); err != nil {
		return Event{}, err
	}
	return d.last, nil
}

// text returns a copy of b, which may be one that it has made before.
// Offsets may all point at one long string, so the budget is spent before copying.
func (d *Decoder) text(b []byte, before string) string {
	d.budgetBytes -= len(b)
	switch {
	case d.budgetBytes < 0:
		return ""
	case string(b) == before:
		return before
	default:
		return string(b)
	}
}

func (d *Decoder) detail(table *fb.Event) map[string]string {
	count := table.DetailLength()
	if count > 0 && count == len(d.last.Detail) && count == len(d.pairs) && d.updateDetail(table) {
		return d.last.Detail
	}
	d.pairs = d.pairs[:0]
	if count == 0 {
		return nil
	}
	detail := make(map[string]string, min(count, usualDetails))
	d.pairs = slices.Grow(d.pairs, min(count, usualDetails))
	var pair fb.Pair
	for i := 0; i < count && table.Detail(&pair, i); i++ {
		key := d.text(pair.Key(), "")
		value := d.text(pair.Value(), "")
		detail[key] = value
		if i < usualDetails {
			d.pairs = append(d.pairs, Pair{Key: key, Value: value})
		}
	}
	return detail
}

// updateDetail changes the last event's details into the table's. It reports false if that has other keys.
func (d *Decoder) updateDetail(table *fb.Event) bool {
	budgetBytes := d.budgetBytes
	var pair fb.Pair
	for i, known := range d.pairs {
		key := known.Key
		if !table.Detail(&pair, i) || string(pair.Key()) != key {
			d.budgetBytes = budgetBytes
			return false
		}
		d.budgetBytes -= len(key)
		if value := d.text(pair.Value(), known.Value); value != known.Value {
			d.pairs[i].Value = value
			d.last.Detail[key] = value
		}
	}
	return true
}

// Urgent reports whether frame is an event with AlarmImmediate set, without decoding the rest.
func Urgent(frame []byte) (urgent bool) {
	defer func() { _ = recover() }()
	table := root(frame)
	return fb.EventBufferHasIdentifier(frame) && table.AlarmImmediate()
}

// InScope reports whether frame is an event in that scope, without decoding the rest.
func InScope(frame []byte, scope string) (in bool) {
	defer func() { _ = recover() }()
	table := root(frame)
	return fb.EventBufferHasIdentifier(frame) && string(table.Scope()) == scope
}

func root(frame []byte) (table fb.Event) {
	// Without the clip, a slice could reach past the frame into spare capacity.
	table.Init(slices.Clip(frame), flatbuffers.GetUOffsetT(frame))
	return table
}
