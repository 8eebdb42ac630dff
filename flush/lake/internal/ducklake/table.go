package ducklake

import (
	"fmt"
	"path/filepath"
	"slices"
)

// stored is a table that the catalog has as the caller described it.
type stored struct {
	Table
	id int64
	// dir holds its files. It is relative to the lake's folder.
	dir string
	// inlined are the catalog tables with its inlined rows, the one to add to last.
	inlined []string
}

// table fails the transaction unless every snapshot of the table can be read.
func (t *tx) table(table Table) *stored {
	s := &stored{Table: table}
	var schemaPath, tablePath string
	var relative bool
	if !t.one(`SELECT t.table_id, coalesce(s.path, ''), coalesce(t.path, ''), s.path_is_relative AND t.path_is_relative
		FROM ducklake_table t JOIN ducklake_schema s USING (schema_id)
		WHERE schema_name = 'main' AND table_name = ? AND t.end_snapshot IS NULL AND s.end_snapshot IS NULL`,
		[]any{table.Name}, &s.id, &schemaPath, &tablePath, &relative) {
		t.fail(unsupported("table %s was dropped or renamed", table.Name))
	}
	s.dir = filepath.Join(dataName, schemaPath, tablePath)
	if !relative || !filepath.IsLocal(s.dir) {
		t.fail(unsupported("table %s keeps its files outside the lake", table.Name))
	}
	var name string
	t.each(`SELECT table_name FROM ducklake_inlined_data_tables WHERE table_id = ? ORDER BY schema_version`,
		[]any{s.id}, []any{&name}, func() { s.inlined = append(s.inlined, quoteName(name)) })
	switch {
	case t.altered(s):
		t.fail(unsupported("table %s was altered or replaced", table.Name))
	case t.hasDeletes(s):
		t.fail(unsupported("rows of table %s were deleted or updated", table.Name))
	case t.exists(`SELECT 1 FROM ducklake_data_file WHERE table_id = ?
		AND (file_format != 'parquet' OR coalesce(mapping_id, partition_id, encryption_key) IS NOT NULL)`, s.id):
		t.fail(unsupported("table %s has files that are partitioned, encrypted or added from elsewhere", table.Name))
	}
	return s
}

// altered also holds for a column that has been changed back, since older files differ.
func (t *tx) altered(s *stored) bool {
	var f field
	var original bool
	var found []field
	t.each(`SELECT column_id, coalesce(parent_column, 0), column_name, column_type, begin_snapshot = 1 AND end_snapshot IS NULL
		FROM ducklake_column WHERE table_id = ? ORDER BY column_order`,
		[]any{s.id}, []any{&f.id, &f.parent, &f.Name, &f.Type, &original}, func() {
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
