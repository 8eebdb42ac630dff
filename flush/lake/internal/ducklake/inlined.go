package ducklake

import (
	"fmt"
	"strings"
	"time"
)

// versioned is a row, with its id and the snapshot that added it.
type versioned struct {
	row          Row
	id, snapshot int64
}

func createInlinedSQL(name string, table Table) string {
	columns := []string{"row_id BIGINT", "begin_snapshot BIGINT", "end_snapshot BIGINT"}
	for _, c := range table.Columns {
		storage := "VARCHAR"
		switch c.Type {
		case Boolean, Int32, Int64:
			storage = "BIGINT"
		case Blob:
			storage = "BLOB"
		}
		columns = append(columns, quoteName(c.Name)+" "+storage)
	}
	return "CREATE TABLE " + name + " (" + strings.Join(columns, ", ") + ")"
}

// inline adds rows with the ids from firstID on.
func (t *tx) inline(table *stored, rows []versioned, firstID, snapshot int64) {
	if len(table.inlined) == 0 {
		t.fail(fmt.Errorf("table %s has just lost its place for inlined rows; try again", table.Name))
		return
	}
	insert := "INSERT INTO " + table.inlined[len(table.inlined)-1] + " VALUES (?, ?, NULL" + strings.Repeat(", ?", len(table.Columns)) + ")"
	var sums []uint64
	for i, v := range rows {
		values := make([]any, len(v.row))
		for column, value := range v.row {
			values[column] = toInlined(value)
		}
		sums = append(sums, sumOf(values))
		t.exec(insert, append([]any{firstID + int64(i), snapshot}, values...)...)
	}
	t.putSums(table, firstID, sums)
}

func toInlined(value any) any {
	switch typed := value.(type) {
	case bool:
		return asNumber(typed)
	case time.Time:
		return formatTime(typed)
	case map[string]string:
		return formatMap(typed)
	case []byte:
		if typed == nil { // the driver would make it NULL
			return []byte{}
		}
	}
	return value
}

// inlinedRows returns the inlined rows that a snapshot has.
func (t *tx) inlinedRows(table *stored, snapshot int64) []versioned {
	rows, damage := t.soundInlinedRows(table, snapshot)
	t.fail(damage)
	return rows
}

// soundInlinedRows leaves out the rows that do not match their checksums. Damage is then about one of them.
func (t *tx) soundInlinedRows(table *stored, snapshot int64) (rows []versioned, damage error) {
	sums := t.sums(table)
	var v versioned
	values := make([]any, len(table.Columns))
	targets := []any{&v.id, &v.snapshot, new(any)}
	for i := range values {
		targets = append(targets, &values[i])
	}
	for _, name := range table.inlined {
		t.each("SELECT * FROM "+name+" WHERE begin_snapshot <= ? ORDER BY row_id", []any{snapshot}, targets, func() {
			if sum, known := sums[v.id]; known && sum != sumOf(values) {
				damage = damaged(catalogName, fmt.Errorf("row %d of table %s does not match its checksum", v.id, table.Name))
				return
			}
			v.row = make(Row, len(values))
			for i, c := range table.Columns {
				var err error
				v.row[i], err = fromInlined(c.Type, values[i])
				if err != nil {
					t.fail(unsupported("row %d of table %s has %s that is %v", v.id, table.Name, c.Name, err))
				}
			}
			rows = append(rows, v)
		})
	}
	return rows, damage
}

func fromInlined(typ Type, value any) (any, error) {
	switch v := value.(type) {
	case nil:
		return nil, nil
	case int64:
		switch typ {
		case Boolean:
			return v != 0, nil
		case Int32:
			return int32(v), nil
		case Int64:
			return v, nil
		}
	case []byte:
		if typ == Blob {
			return v, nil
		}
	case string:
		switch typ {
		case Varchar:
			return v, nil
		case Timestamp:
			return parseTime(v)
		case Map:
			return parseMap(v)
		}
	}
	return nil, fmt.Errorf("not of type %s", typ)
}

// inlinedBytes estimates how much of the table is inlined. SQLite knows a value's length without reading it.
func (t *tx) inlinedBytes(table *stored) (total int) {
	size := fmt.Sprint(inlinedRowOverheadBytes)
	for _, c := range table.Columns {
		size += " + coalesce(octet_length(" + quoteName(c.Name) + "), 0)"
	}
	for _, name := range table.inlined {
		var n int
		t.one("SELECT coalesce(sum("+size+"), 0) FROM "+name, nil, &n)
		total += n
	}
	return total
}
