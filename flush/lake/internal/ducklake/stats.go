package ducklake

import (
	"cmp"
	"database/sql"
	"strconv"
	"strings"
	"time"
)

// maxBoundBytes keeps long text out of the statistics.
const maxBoundBytes = 256

// bounds are the statistics of a field that has no children. DuckDB trusts them,
// and gives wrong answers if they are too narrow, so they are exact or absent.
type bounds struct {
	values, nulls int64
	// least and greatest are nil while there have been only nulls.
	least, greatest any
	unbounded       bool
}

// stats are a table's bounds, by field id.
type stats map[int64]*bounds

func newStats(table Table) stats {
	s := stats{}
	for _, f := range table.fields() {
		if f.Type != Map {
			s[f.id] = &bounds{unbounded: f.Bulky || f.Type == Blob}
		}
	}
	return s
}

func (s stats) add(columns []field, row Row) {
	for i, c := range columns {
		if c.Type != Map {
			s[c.id].add(row[i])
			continue
		}
		keys, values := s[c.id+1], s[c.id+2]
		m, _ := row[i].(map[string]string)
		if len(m) == 0 { // Parquet counts it as a null in both
			keys.add(nil)
			values.add(nil)
		}
		for key, value := range m {
			keys.addText(key)
			values.addText(value)
		}
	}
}

func (b *bounds) add(value any) {
	if value == nil {
		b.nulls++
		return
	}
	b.values++
	b.widen(value)
}

// addText is add that allocates nothing for text that needs no bounds.
func (b *bounds) addText(text string) {
	b.values++
	if !b.unbounded {
		b.widen(text)
	}
}

func (b *bounds) merge(other *bounds) {
	b.values += other.values
	b.nulls += other.nulls
	b.widen(other.least)
	b.widen(other.greatest)
}

func (b *bounds) widen(value any) {
	if b.unbounded || value == nil {
		return
	}
	if b.least == nil || compare(value, b.least) < 0 {
		b.least = value
	}
	if b.greatest == nil || compare(value, b.greatest) > 0 {
		b.greatest = value
	}
}

func compare(a, b any) int {
	switch a := a.(type) {
	case int32:
		return cmp.Compare(a, b.(int32))
	case int64:
		return cmp.Compare(a, b.(int64))
	case time.Time:
		return a.Compare(b.(time.Time))
	case string:
		return strings.Compare(a, b.(string))
	case bool:
		return cmp.Compare(asNumber(a), asNumber(b.(bool)))
	default: // a blob has no bounds
		return 0
	}
}

func asNumber(b bool) int {
	if b {
		return 1
	}
	return 0
}

// texts returns both bounds, or false and neither if one cannot be stated.
func (b *bounds) texts() (least, greatest sql.NullString, ok bool) {
	least, greatest = formatBound(b.least), formatBound(b.greatest)
	if b.unbounded || b.least != nil && (!least.Valid || !greatest.Valid) {
		return sql.NullString{}, sql.NullString{}, false
	}
	return least, greatest, true
}

func formatBound(value any) sql.NullString {
	var text string
	switch v := value.(type) {
	case bool:
		text = strconv.Itoa(asNumber(v))
	case int32:
		text = strconv.FormatInt(int64(v), 10)
	case int64:
		text = strconv.FormatInt(v, 10)
	case time.Time:
		text = formatTime(v)
	case string:
		// DuckDB puts bounds into SQL, where a NUL would end the statement.
		return sql.NullString{String: v, Valid: len(v) <= maxBoundBytes && !strings.Contains(v, "\x00")}
	}
	return sql.NullString{String: text, Valid: text != ""}
}

// parseBound returns nil for a bound that is absent or not understood.
func parseBound(typ Type, text sql.NullString) (value any) {
	var err error
	switch typ {
	case Boolean:
		value, err = strconv.ParseBool(text.String)
	case Int32:
		var n int64
		n, err = strconv.ParseInt(text.String, 10, 32)
		value = int32(n)
	case Int64:
		value, err = strconv.ParseInt(text.String, 10, 64)
	case Timestamp:
		value, err = parseTime(text.String)
	case Varchar:
		value = text.String
	}
	if err != nil || !text.Valid {
		return nil
	}
	return value
}

// grow counts new rows in the table's statistics, and returns the first one's id.
func (t *tx) grow(table *stored, rows int, added stats) (firstID int64) {
	first := !t.one(`SELECT next_row_id FROM ducklake_table_stats WHERE table_id = ?`, []any{table.id}, &firstID)
	if first {
		t.exec(`INSERT INTO ducklake_table_stats VALUES (?, 0, 0, 0)`, table.id)
	}
	t.exec(`UPDATE ducklake_table_stats SET record_count = record_count + ?1, next_row_id = next_row_id + ?1 WHERE table_id = ?2`, rows, table.id)
	for _, f := range table.fields() {
		if b := added[f.id]; b != nil {
			t.widenColumn(table, f, *b, first)
		}
	}
	return firstID
}

// widenColumn leaves no row for a column without bounds, now or later: DuckDB
// would take a row without them for a column that has had only nulls.
func (t *tx) widenColumn(table *stored, f field, b bounds, first bool) {
	var hadNull bool
	var least, greatest sql.NullString
	had := t.one(`DELETE FROM ducklake_table_column_stats WHERE table_id = ? AND column_id = ?
		RETURNING coalesce(contains_null, 1), min_value, max_value`, []any{table.id, f.id}, &hadNull, &least, &greatest)
	if least.Valid || greatest.Valid {
		for _, old := range []any{parseBound(f.Type, least), parseBound(f.Type, greatest)} {
			b.unbounded = b.unbounded || old == nil
			b.widen(old)
		}
	}
	if least, greatest, ok := b.texts(); ok && (had || first) {
		t.exec(`INSERT INTO ducklake_table_column_stats VALUES (?, ?, ?, NULL, ?, ?, NULL)`, table.id, f.id, hadNull || b.nulls > 0, least, greatest)
	}
}
