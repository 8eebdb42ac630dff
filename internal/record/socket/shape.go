package socket

import (
	"encoding/json"
	"fmt"

	"github.com/twmb/avro"
)

// shape is as much of a schema as it takes to walk over a value.
//
// The library bounds each count by the bytes that are left, but not their product:
// nested arrays of nulls, or records that each hold two of the last, cost it without
// limit. So it gets only data that has been walked within the limits.
type shape struct {
	kind string
	// parts are a record's fields, a union's branches, or the item of an array or map.
	parts []*shape
	// names are those of a record's fields.
	names     []string
	sizeBytes int64
}

var primitives = map[string]*shape{
	"null": {kind: "fixed"}, "boolean": {kind: "fixed", sizeBytes: 1}, "float": {kind: "fixed", sizeBytes: 4}, "double": {kind: "fixed", sizeBytes: 8},
	"int": {kind: "long"}, "long": {kind: "long"}, "bytes": {kind: "bytes"}, "string": {kind: "bytes"},
}

// shapeOf starts from the canonical form, where each thing has one spelling and every name is full.
func shapeOf(schema *avro.Schema) (*shape, error) {
	var canonical any
	if err := json.Unmarshal(schema.Canonical(), &canonical); err != nil {
		return nil, err
	}
	named := shapes{}
	root := named.add(canonical)
	for name, s := range named {
		if s.kind == "" {
			return nil, fmt.Errorf("the type %s is not defined", name)
		}
	}
	return root, nil
}

// shapes are the named types of one schema.
type shapes map[string]*shape

func (named shapes) add(canonical any) *shape {
	s := &shape{kind: "union"}
	switch canonical := canonical.(type) {
	case string:
		s = primitives[canonical]
		if s == nil {
			s = named.get(canonical)
		}
	case []any:
		for _, branch := range canonical {
			s.parts = append(s.parts, named.add(branch))
		}
	case map[string]any:
		if name, ok := canonical["name"].(string); ok {
			s = named.get(name)
		}
		named.define(s, canonical)
	}
	return s
}

func (named shapes) get(name string) *shape {
	if named[name] == nil {
		named[name] = &shape{}
	}
	return named[name]
}

func (named shapes) define(s *shape, canonical map[string]any) {
	s.kind, _ = canonical["type"].(string)
	switch s.kind {
	case "array":
		s.parts = []*shape{named.add(canonical["items"])}
	case "map":
		s.parts = []*shape{named.add(canonical["values"])}
	case "enum":
		s.kind = "long"
	case "fixed":
		size, _ := canonical["size"].(float64)
		s.sizeBytes = int64(min(size, maxRequestBytes))
	default:
		fields, _ := canonical["fields"].([]any)
		for _, field := range fields {
			field, _ := field.(map[string]any)
			s.parts = append(s.parts, named.add(field["type"]))
			s.names = append(s.names, fmt.Sprint(field["name"]))
		}
	}
}
