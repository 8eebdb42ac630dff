// Package avro encodes the event in Avro, the contract that programs in other
// languages read and write.
//
// event.avsc is the schema. Every field has a default, so data written with fewer
// fields or with more can be read. A [Decoder] is safe for concurrent use.
package avro

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/twmb/avro"

	"github.com/reel/reel/codec"
)

//go:embed event.avsc
var schemaJSON string

var schema = sync.OnceValue(func() *avro.Schema { return avro.MustParse(schemaJSON) })

// Schema returns the schema as JSON.
func Schema() string { return schemaJSON }

type record struct {
	Seq            uint64            `avro:"seq"`
	Time           time.Time         `avro:"ts"`
	Scope          string            `avro:"scope"`
	Name           string            `avro:"event"`
	CorrelationID  string            `avro:"correlation_id"`
	Handle         string            `avro:"handle"`
	ActorKind      string            `avro:"actor_kind"`
	DunbarLayer    int32             `avro:"dunbar_layer"`
	AlarmImmediate bool              `avro:"alarm_immediate"`
	Detail         map[string]string `avro:"detail"`
	Payload        []byte            `avro:"payload"`
}

// Append adds the binary encoding of e to dst. Equal events give equal bytes: the
// detail is in order of key, which also compresses better than a map's own order.
func Append(dst []byte, e *codec.Event) ([]byte, error) {
	dst, err := new(Encoder).AppendHead(dst, e)
	if err != nil {
		return nil, err
	}
	return append(dst, e.Payload...), nil
}

// Encoder is quicker than [Append] for a run of events that are much alike. The zero value is ready.
type Encoder struct{ details codec.Pairs }

// AppendHead is Append up to the payload's bytes, which come last. It spares a large payload a copy.
func (enc *Encoder) AppendHead(dst []byte, e *codec.Event) ([]byte, error) {
	if e.Seq > math.MaxInt64 {
		return nil, fmt.Errorf("%w: seq %d is no Avro long", codec.ErrInvalid, e.Seq)
	}
	dst = binary.AppendVarint(binary.AppendVarint(dst, int64(e.Seq)), e.Time.UnixMicro())
	for _, text := range [...]string{e.Scope, e.Name, e.CorrelationID, e.Handle, e.ActorKind} {
		dst = appendText(dst, text)
	}
	dst = append(binary.AppendVarint(dst, int64(e.DunbarLayer)), 0)
	if e.AlarmImmediate {
		dst[len(dst)-1] = 1
	}
	if len(e.Detail) > 0 {
		dst = binary.AppendVarint(dst, int64(len(e.Detail)))
		for _, pair := range enc.details.Of(e.Detail) {
			dst = appendText(appendText(dst, pair.Key), pair.Value)
		}
	}
	return binary.AppendVarint(append(dst, 0), int64(len(e.Payload))), nil
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

// Decoder reads events that were written with one schema.
type Decoder struct {
	// resolved is nil for Reel's own schema.
	resolved *avro.Schema
}

// NewDecoder resolves the writer's schema against Reel's. If they are not
// compatible, the error names the field.
func NewDecoder(writerSchema string) (*Decoder, error) {
	if writerSchema == schemaJSON {
		return &Decoder{}, nil
	}
	writer, err := avro.Parse(writerSchema)
	if err != nil {
		return nil, fmt.Errorf("writer's schema: %w", err)
	}
	resolved, err := avro.Resolve(writer, schema())
	if err != nil {
		return nil, fmt.Errorf("writer's schema: %w", err)
	}
	return &Decoder{resolved: resolved}, nil
}

// Decode reads one event from the start of src and returns the bytes after it.
// The event points into src, which must not change while the event is in use.
func (d *Decoder) Decode(src []byte) (e codec.Event, rest []byte, err error) {
	if d.resolved != nil {
		return decodeWith(d.resolved, src)
	}
	if e, rest, isUsual := decodeUsual(src); isUsual {
		return e, rest, nil
	}
	return decodeWith(schema(), src)
}

func decodeWith(schema *avro.Schema, src []byte) (e codec.Event, rest []byte, err error) {
	rest, err = schema.Decode(src, (*record)(&e), avro.AliasInput())
	if err != nil {
		return codec.Event{}, nil, fmt.Errorf("%w: %w", codec.ErrMalformed, err)
	}
	return e, rest, nil
}
