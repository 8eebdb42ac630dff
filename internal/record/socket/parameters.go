package socket

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/avro"
)

// parametersOf returns the parameters of a protocol's append as the schema of one record.
func parametersOf(protocol string) (*avro.Schema, error) {
	if len(protocol) > maxProtocolBytes {
		return nil, fmt.Errorf("it is over %d KiB", maxProtocolBytes>>10)
	}
	var declared struct {
		Protocol, Namespace string
		Types               []any
		Messages            map[string]struct{ Request []any }
	}
	if err := json.Unmarshal([]byte(protocol), &declared); err != nil {
		return nil, fmt.Errorf("it is no Avro protocol: %w", err)
	}
	request := declared.Messages["append"].Request
	if request == nil {
		return nil, errors.New("it has no message append")
	}
	if dot := strings.LastIndexByte(declared.Protocol, '.'); dot >= 0 {
		declared.Namespace = declared.Protocol[:dot]
	}
	// The library parses no protocols, but the fields of a record see each other's types in the same way.
	var fields []any
	for i, schema := range append(declared.Types, map[string]any{"type": "record", "name": "_Parameters", "fields": request}) {
		fields = append(fields, map[string]any{"name": fmt.Sprint("_", i), "type": schema})
	}
	all := map[string]any{"type": "record", "name": "_Protocol", "namespace": declared.Namespace, "fields": fields}
	if err := prune(all, 0); err != nil {
		return nil, err
	}
	text, err := json.Marshal(all)
	if err != nil {
		return nil, err
	}
	schema, err := avro.Parse(string(text))
	if err != nil {
		return nil, err
	}
	return schema.Root().Fields[len(fields)-1].Type.Schema()
}

// prune removes what does not say how to read the data. Defaults above all must go:
// a writer's are never used, and a few that refer to each other take for ever to expand.
func prune(schema any, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	var parts []any
	switch schema := schema.(type) {
	case string:
		if len(schema) > maxNameBytes {
			return fmt.Errorf("the name %.40q… is over %d bytes", schema, maxNameBytes)
		}
	case []any:
		parts = schema
	case map[string]any:
		for key, value := range schema {
			if text, _ := value.(string); saysHowToRead(key, text) {
				parts = append(parts, value)
			} else {
				delete(schema, key)
			}
		}
	}
	for _, part := range parts {
		if err := prune(part, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func saysHowToRead(attribute, value string) bool {
	switch attribute {
	case "type", "name", "namespace", "aliases", "fields", "symbols", "items", "values", "size":
		return true
	default:
		return attribute == "logicalType" && (strings.Contains(value, "time") || value == "date")
	}
}
