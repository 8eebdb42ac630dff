package socket

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"

	"github.com/reel/reel/codec"
)

// client reads the parameters of append as one protocol declares them.
type client struct {
	shape    *shape
	resolved *avro.Schema
	// textBytes is the length of the protocol, of which its memory is a multiple.
	textBytes int
	// err says why nothing can be read.
	err error
}

func newClient(protocol string) *client {
	c := &client{textBytes: len(protocol)}
	writer, err := parametersOf(protocol)
	if err == nil {
		c.shape, err = shapeOf(writer)
	}
	if err == nil {
		c.resolved, err = resolve(writer)
	}
	if clash, ok := errors.AsType[*avro.CompatibilityError](err); ok {
		field := strings.TrimPrefix(clash.Path, "events.items.")
		err = fmt.Errorf("field %s is %s, which does not match Reel's", field, cmp.Or(clash.WriterType, "absent"))
	}
	if err != nil {
		c = &client{err: incompatible.errorf(`the client's protocol: %.900v; compare it with "reel schema"`, err)}
	}
	return c
}

// resolve reads the writer with Reel's schema, widened in three ways where Avro's
// rules alone would lose a field, misread it or refuse it needlessly.
func resolve(writer *avro.Schema) (*avro.Schema, error) {
	own, err := parametersOf(protocol)
	if err != nil {
		return nil, err
	}
	reader := own.Root()
	written := writer.Root()
	reader.Fields[1].Default, reader.Fields[1].HasDefault = false, true // sync's, which was pruned with the others
	adoptNames(reader, written)
	events := fieldFor(&reader.Fields[0], written)
	event := reader.Fields[0].Type.Items
	// Avro would resolve a union here too, but past the names and units that are adopted below.
	if events != nil && (len(events.Type.Branches) > 0 || events.Type.Items != nil && len(events.Type.Items.Branches) > 0) {
		return nil, errors.New("field events has a union, and must be an array of one record")
	}
	if events != nil && events.Type.Items != nil {
		items, err := events.Type.Items.Schema() // it may be only a name
		if err != nil {
			return nil, err
		}
		adoptNames(event, items.Root())
		if err := adoptTimeUnit(event, items.Root()); err != nil {
			return nil, err
		}
	}
	for i := range event.Fields {
		makeOptional(&event.Fields[i])
	}
	widened, err := reader.Schema()
	if err != nil {
		return nil, err
	}
	return avro.Resolve(writer, widened)
}

// adoptNames turns the writer's aliases around. Avro heeds only the reader's, and
// Reel cannot know what a client will rename a field to.
func adoptNames(reader, writer *avro.SchemaNode) {
	if slices.ContainsFunc(writer.Aliases, func(alias string) bool { return shortName(alias) == shortName(reader.Name) }) {
		reader.Aliases = append(reader.Aliases, shortName(writer.Name))
	}
	for i := range reader.Fields {
		field := &reader.Fields[i]
		for _, written := range writer.Fields {
			if slices.Contains(written.Aliases, field.Name) && fieldFor(&avro.SchemaField{Name: written.Name}, reader) == nil {
				field.Aliases = append(field.Aliases, written.Name)
			}
		}
	}
}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// fieldFor returns the record's field that has the name or an alias of wanted, or nil.
func fieldFor(wanted *avro.SchemaField, record *avro.SchemaNode) *avro.SchemaField {
	for i, field := range record.Fields {
		if field.Name == wanted.Name || slices.Contains(wanted.Aliases, field.Name) {
			return &record.Fields[i]
		}
	}
	return nil
}

// adoptTimeUnit keeps a writer's milliseconds from being read as microseconds.
func adoptTimeUnit(event, writer *avro.SchemaNode) error {
	ts := fieldFor(&avro.SchemaField{Name: "ts"}, event)
	if written := fieldFor(ts, writer); written != nil {
		for _, branch := range append(written.Type.Branches, written.Type) {
			if strings.Contains(branch.LogicalType, "timestamp-") {
				ts.Type.LogicalType = branch.LogicalType
			} else if branch.LogicalType != "" {
				return fmt.Errorf("field ts is a %s, and must be a timestamp", branch.LogicalType)
			}
		}
	}
	return nil
}

// makeOptional lets a writer's null stand for the default, which for every field is Go's zero.
func makeOptional(field *avro.SchemaField) {
	field.Type = avro.SchemaNode{Type: "union", Branches: []avro.SchemaNode{{Type: "null"}, field.Type}}
	field.Default = nil
	field.HasDefault = true
}

type wireEvent struct {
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

// decode returns events that point into data.
func (c *client) decode(data []byte) (batch, error) {
	if c.err != nil {
		return batch{}, c.err
	}
	longest, err := c.shape.check(data)
	if err != nil {
		return batch{}, err
	}
	var parameters struct {
		Events []wireEvent `avro:"events"`
		Sync   bool        `avro:"sync"`
	}
	// Without room for all of them, the library would copy the events again for each block of the array.
	parameters.Events = make([]wireEvent, 0, longest)
	if _, err := c.resolved.Decode(data, &parameters, avro.AliasInput(), avro.SkipUnknown()); err != nil {
		return batch{}, err
	}
	b := batch{events: make([]codec.Event, len(parameters.Events)), sync: parameters.Sync}
	for i, e := range parameters.Events {
		if e.Time.Equal(time.Unix(0, 0)) {
			e.Time = time.Time{}
		}
		b.events[i] = codec.Event{
			Time: e.Time, Scope: e.Scope, Name: e.Name, CorrelationID: e.CorrelationID, Handle: e.Handle, ActorKind: e.ActorKind,
			DunbarLayer: e.DunbarLayer, AlarmImmediate: e.AlarmImmediate, Detail: e.Detail, Payload: e.Payload,
		}
	}
	return b, nil
}
