package ducklake

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Type is a column's type, as the catalog spells it.
type Type string

// The types, with the Go type of their values.
const (
	Boolean   Type = "boolean"     // bool
	Int32     Type = "int32"       // int32
	Int64     Type = "int64"       // int64
	Timestamp Type = "timestamptz" // time.Time, kept to the microsecond
	Varchar   Type = "varchar"     // string
	Blob      Type = "blob"        // []byte
	Map       Type = "map"         // map[string]string
)

// Row has a value for each of a table's columns. NULL is nil.
type Row = []any

// Column describes a column.
type Column struct {
	Name string
	Type Type
	// Bulky columns hold long values that seldom repeat. They get no bounds and no dictionary.
	Bulky bool
}

// Table describes a table.
type Table struct {
	Name    string
	Columns []Column
}

// View describes a view. In its SQL, [Qualifier] goes before the name of a table or view.
type View struct{ Name, SQL string }

// Qualifier stands for the name under which DuckDB has attached the lake.
const Qualifier = "{DUCKLAKE_CATALOG}."

// Schema is what a lake is created with, and must still have when it is used.
type Schema struct {
	Tables []Table
	Views  []View
	// Notes are those of a new lake.
	Notes Notes
}

// field is a column as the catalog and Parquet number it. A map's key and value are fields too.
type field struct {
	Column
	id, parent int64
}

// fields numbers the columns depth first, from 1.
func (t Table) fields() (fields []field) {
	for _, c := range t.Columns {
		id := int64(len(fields) + 1)
		fields = append(fields, field{Column: c, id: id})
		if c.Type == Map {
			fields = append(fields,
				field{Column{"key", Varchar, c.Bulky}, id + 1, id},
				field{Column{"value", Varchar, c.Bulky}, id + 2, id})
		}
	}
	return fields
}

// columns returns the fields that a row has values for.
func (t Table) columns() (columns []field) {
	for _, f := range t.fields() {
		if f.parent == 0 {
			columns = append(columns, f)
		}
	}
	return columns
}

// admit checks a row against the table, and makes its values what a reader will
// get back. DuckDB fails a whole query on text that is not UTF-8.
func (t Table) admit(row Row) error {
	if len(row) != len(t.Columns) {
		return fmt.Errorf("table %s: a row has %d values for %d columns", t.Name, len(row), len(t.Columns))
	}
	for i, value := range row {
		var is Type
		switch v := value.(type) {
		case nil:
			continue
		case bool:
			is = Boolean
		case int32:
			is = Int32
		case int64:
			is = Int64
		case []byte:
			is = Blob
		case time.Time:
			is = Timestamp
			if stored := time.UnixMicro(v.UnixMicro()).UTC(); stored != v { // the zone must be the same too
				row[i] = stored
			}
		case string:
			is = Varchar
			if !utf8.ValidString(v) {
				row[i] = validText(v)
			}
		case map[string]string:
			is = Map
			row[i] = validMap(v)
		}
		if c := t.Columns[i]; is != c.Type {
			return fmt.Errorf("table %s: column %s is %s, and cannot hold %T", t.Name, c.Name, c.Type, value)
		}
	}
	return nil
}

func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

// validMap returns m itself if nothing is wrong with it.
func validMap(m map[string]string) map[string]string {
	isValid := true
	for key, text := range m {
		isValid = isValid && utf8.ValidString(key) && utf8.ValidString(text)
	}
	if isValid {
		return m
	}
	valid := make(map[string]string, len(m))
	for key, text := range m {
		valid[validText(key)] = validText(text)
	}
	return valid
}

// sizeBytes estimates a row's size before compression.
func sizeBytes(row Row) (n int) {
	for _, value := range row {
		switch v := value.(type) {
		case string:
			n += len(v)
		case []byte:
			n += len(v)
		case map[string]string:
			for key, text := range v {
				n += len(key) + len(text)
			}
		}
	}
	return n + 8*len(row)
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
