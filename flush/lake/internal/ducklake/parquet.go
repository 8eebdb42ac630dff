package ducklake

import (
	"time"

	"github.com/parquet-go/parquet-go"
)

// The columns that say, in a file of rows from several snapshots, which row is which.
var (
	rowIDField    = field{Column: Column{Name: "_ducklake_internal_row_id", Type: Int64}, id: 2147483540}
	snapshotField = field{Column: Column{Name: "_ducklake_internal_snapshot_id", Type: Int64}, id: 2147483539}
)

// levelPresent is the definition level of a column that is not NULL. Every column is optional, and so are a map's values.
const levelPresent = 1

func parquetSchema(columns []field) *parquet.Schema {
	group := parquet.Group{}
	for _, f := range columns {
		group[f.Name] = parquet.FieldID(parquet.Optional(parquetNode(f)), int(f.id))
	}
	return parquet.NewSchema("schema", group)
}

func parquetNode(f field) parquet.Node {
	switch f.Type {
	case Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case Int32:
		return parquet.Int(32)
	case Int64:
		return parquet.Int(64)
	case Timestamp:
		return parquet.Timestamp(parquet.Microsecond)
	case Blob:
		return parquet.Encoded(parquet.Leaf(parquet.ByteArrayType), &parquet.Plain)
	case Map:
		text := parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
		return parquet.Map(parquet.FieldID(text, int(f.id+1)), parquet.FieldID(parquet.Optional(text), int(f.id+2)))
	}
	if f.Bulky {
		return parquet.Encoded(parquet.String(), &parquet.Plain)
	}
	return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
}

// leafIndexes returns, by field id, where in a file's rows each field's values are.
func leafIndexes(schema *parquet.Schema) map[int64]int {
	indexes := map[int64]int{}
	for i, path := range schema.Columns() {
		leaf, _ := schema.Lookup(path...)
		indexes[int64(leaf.Node.ID())] = i
	}
	return indexes
}

// fromParquet copies the value out of its page.
func fromParquet(typ Type, v parquet.Value) any {
	if v.IsNull() {
		return nil
	}
	switch typ {
	case Boolean:
		return v.Boolean()
	case Int32:
		return v.Int32()
	case Int64:
		return v.Int64()
	case Timestamp:
		return time.UnixMicro(v.Int64()).UTC()
	case Blob:
		return append([]byte{}, v.ByteArray()...)
	default:
		return string(v.ByteArray())
	}
}

func mapFromParquet(keys, values []parquet.Value) (any, error) {
	if keys[0].DefinitionLevel() < levelPresent {
		return nil, nil
	}
	m := make(map[string]string, len(keys))
	for i, key := range keys {
		if key.IsNull() {
			break
		}
		if values[i].IsNull() {
			return nil, unsupported("a map has a NULL value")
		}
		m[string(key.ByteArray())] = string(values[i].ByteArray())
	}
	return m, nil
}
