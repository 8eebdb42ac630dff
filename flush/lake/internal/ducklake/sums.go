package ducklake

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// SQLite has no checksums, so the rows of each inlined batch get theirs in a note,
// which is named for the batch's table and first row. It goes when they move to a file.

const sumBytes = 8

// sumsPrefix tells a table from the one of the same name that it has replaced.
func (s *stored) sumsPrefix() string {
	if s.begin == firstTablesSnapshot {
		return "sums/" + s.Name + "/"
	}
	return fmt.Sprintf("sums/%s.%d/", s.Name, s.id)
}

// sumOf takes a row's values as SQLite is given them or gives them back.
func sumOf(values []any) uint64 {
	h := xxhash.New()
	for _, value := range values {
		switch value := value.(type) {
		case nil:
			fmt.Fprint(h, "0:")
		case []byte:
			fmt.Fprintf(h, "%d:%s", len(value), value)
		case string:
			fmt.Fprintf(h, "%d:%s", len(value), value)
		default:
			fmt.Fprintf(h, "%d;", value)
		}
	}
	return h.Sum64()
}

func (t *tx) putSums(table *stored, firstID int64, sums []uint64) {
	var note []byte
	for _, sum := range sums {
		note = binary.LittleEndian.AppendUint64(note, sum)
	}
	t.putNotes(Notes{table.sumsPrefix() + strconv.FormatInt(firstID, 10): string(note)})
}

// sums returns the checksums by row id. A row that another program has inlined has none.
func (t *tx) sums(table *stored) map[int64]uint64 {
	byID := map[int64]uint64{}
	var name string
	var note []byte
	t.each(`SELECT name, note FROM reel_notes WHERE name GLOB ?`, []any{table.sumsPrefix() + "*"}, []any{&name, &note}, func() {
		id, err := strconv.ParseInt(strings.TrimPrefix(name, table.sumsPrefix()), 10, 64)
		for rest := note; err == nil && len(rest) >= sumBytes; rest = rest[sumBytes:] {
			byID[id] = binary.LittleEndian.Uint64(rest)
			id++
		}
	})
	return byID
}

// dropSums deletes those of the batches that start at or before a row.
func (t *tx) dropSums(table *stored, throughID int64) {
	prefix := table.sumsPrefix()
	t.exec(`DELETE FROM reel_notes WHERE name GLOB ? AND CAST(substr(name, ?) AS INTEGER) <= ?`, prefix+"*", len(prefix)+1, throughID)
}
