package ducklake

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
)

// stored is a table that the catalog has as the caller described it.
type stored struct {
	Table
	id int64
	// begin is the snapshot that created it.
	begin int64
	// dir holds its files. It is relative to the lake's folder.
	dir string
	// inlined are the catalog tables with its inlined rows, the one to add to last.
	inlined []string
}

// firstTablesSnapshot creates the tables of a new lake.
const firstTablesSnapshot = 1

// table fails the transaction unless every snapshot of the table can be read.
func (t *tx) table(table Table) *stored { return t.tableAt(table, math.MaxInt64) }

// tableAt returns the table that had the name in a snapshot, or was the first to get it afterwards.
// Only a [Replacement] may have dropped it since.
func (t *tx) tableAt(table Table, snapshot int64) *stored {
	s := &stored{Table: table}
	var schemaPath, tablePath string
	var relative, isOurs bool
	found := t.one(`SELECT t.table_id, t.begin_snapshot, coalesce(s.path, ''), coalesce(t.path, ''), s.path_is_relative AND t.path_is_relative,
			t.begin_snapshot = ?4 OR EXISTS (SELECT 1 FROM reel_notes WHERE name = ?3 || t.begin_snapshot)
		FROM ducklake_table t JOIN ducklake_schema s USING (schema_id)
		WHERE schema_name = 'main' AND table_name = ?1 AND s.end_snapshot IS NULL
			AND (t.end_snapshot IS NULL OR t.end_snapshot > ?2 AND EXISTS (SELECT 1 FROM reel_notes WHERE name = ?3 || t.end_snapshot))
		ORDER BY t.begin_snapshot LIMIT 1`,
		[]any{table.Name, snapshot, replacedNote, firstTablesSnapshot}, &s.id, &s.begin, &schemaPath, &tablePath, &relative, &isOurs)
	if !found {
		t.fail(unsupported("table %s was dropped or renamed", table.Name))
	}
	s.dir = filepath.Join(dataName, schemaPath, tablePath)
	if !relative || !filepath.IsLocal(s.dir) {
		t.fail(unsupported("table %s keeps its files outside the lake", table.Name))
	}
	s.inlined = t.inlinedTables(s.id)
	switch {
	case !isOurs || t.altered(s):
		t.fail(unsupported("table %s was altered or replaced", table.Name))
	case t.hasDeletes(s):
		t.fail(unsupported("rows of table %s were deleted or updated", table.Name))
	case t.exists(`SELECT 1 FROM ducklake_data_file WHERE table_id = ?
		AND (file_format != 'parquet' OR coalesce(mapping_id, partition_id, encryption_key) IS NOT NULL)`, s.id):
		t.fail(unsupported("table %s has files that are partitioned, encrypted or added from elsewhere", table.Name))
	}
	return s
}

func (t *tx) inlinedTables(tableID int64) (quotedNames []string) {
	var name string
	t.each(`SELECT table_name FROM ducklake_inlined_data_tables WHERE table_id = ? ORDER BY schema_version`,
		[]any{tableID}, []any{&name}, func() { quotedNames = append(quotedNames, quoteName(name)) })
	return quotedNames
}

// altered also holds for a column that has been changed back, since older files differ.
func (t *tx) altered(s *stored) bool {
	var f field
	var original bool
	var found []field
	t.each(`SELECT column_id, coalesce(parent_column, 0), column_name, column_type,
			begin_snapshot = ?2 AND end_snapshot IS (SELECT end_snapshot FROM ducklake_table WHERE table_id = ?1 AND begin_snapshot = ?2)
		FROM ducklake_column WHERE table_id = ?1 ORDER BY column_order`,
		[]any{s.id, s.begin}, []any{&f.id, &f.parent, &f.Name, &f.Type, &original}, func() {
			if !original {
				f = field{}
			}
			found = append(found, f)
		})
	return !slices.EqualFunc(found, s.fields(), func(a, b field) bool { a.Bulky = b.Bulky; return a == b })
}

// hasDeletes looks in the three places that mark single rows. A delete of all of a file's rows only ends the file.
func (t *tx) hasDeletes(s *stored) bool {
	marks := fmt.Sprint("ducklake_inlined_delete_", s.id)
	return t.exists(`SELECT 1 FROM ducklake_delete_file WHERE table_id = ?`, s.id) ||
		t.exists(`SELECT 1 FROM sqlite_master WHERE name = ?`, marks) && t.exists(`SELECT 1 FROM `+marks) ||
		slices.ContainsFunc(s.inlined, func(name string) bool {
			return t.exists(`SELECT 1 FROM ` + name + ` WHERE end_snapshot IS NOT NULL`)
		})
}
