package ducklake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// replacedNote goes before the id of each snapshot that a [Replacement] has made. It holds the caller's label.
const replacedNote = "replaced/"

// Replacement is new tables and views for a lake. Their rows are written to files that nothing names,
// and one snapshot then drops the old tables and creates the new. The schema's first table is kept.
type Replacement struct {
	lake   *Lake
	schema Schema
	turn   *turn
	// files are those of each table, until they are committed.
	files map[string][]*written
}

// BeginReplacement waits for any other process that is at work on one, for as long as that makes progress.
// Progress, if not nil, is told what that process and then this one pass to [Replacement.Report].
func (l *Lake) BeginReplacement(ctx context.Context, schema Schema, progress func(done, total int64)) (*Replacement, error) {
	turn, err := awaitTurn(ctx, l.path(replacementLockName), progress)
	if err != nil {
		return nil, err
	}
	return &Replacement{lake: l, schema: schema, turn: turn, files: map[string][]*written{}}, nil
}

// Report says how much of the work is done. It is cheap to call often.
func (r *Replacement) Report(done, total int64) { r.turn.report(done, total) }

// Append adds rows to the new tables, as [Lake.Append] does to a lake's.
func (r *Replacement) Append(ctx context.Context, rows map[string][]Row) error {
	for _, table := range r.schema.Tables[1:] {
		if len(rows[table.Name]) == 0 {
			continue
		}
		var admitted []versioned
		for _, row := range rows[table.Name] {
			if err := table.admit(row); err != nil {
				return err
			}
			admitted = append(admitted, versioned{row: row})
		}
		w, err := r.lake.writeFile(ctx, &stored{Table: table, dir: dirOf(table.Name)}, each(admitted), addedFile)
		if err != nil {
			return err
		}
		r.files[table.Name] = append(r.files[table.Name], w)
	}
	return nil
}

// dirOf returns the folder of a table that this package has created.
func dirOf(table string) string { return filepath.Join(dataName, "main", table) }

// Commit replaces the tables and views of the schema that the lake is used with. In the same transaction it deletes
// the notes whose names match any of the stale globs, and sets others. See [Lake.FormerLabel] for the label.
func (r *Replacement) Commit(formerLabel string, stale []string, notes Notes) error {
	files := r.files
	r.files = nil // a commit that reports an error may still have happened
	return r.lake.update(func(t *tx) {
		for _, glob := range stale {
			t.exec(`DELETE FROM reel_notes WHERE name GLOB ?`, glob)
		}
		c := t.begin()
		c.schemaVersion++
		t.putNotes(notes)
		t.putNotes(Notes{replacedNote + strconv.FormatInt(c.id, 10): formerLabel})
		for _, view := range r.lake.schema.Views {
			t.dropView(c, view.Name)
		}
		for _, table := range r.lake.schema.Tables[1:] {
			t.dropTable(c, table.Name)
		}
		for _, table := range r.schema.Tables[1:] {
			t.createTable(c, table)
			t.addFirstFiles(c, t.table(table), files[table.Name])
		}
		for _, view := range r.schema.Views {
			t.createView(c, view)
		}
		t.commit(c)
	})
}

func (t *tx) addFirstFiles(c *commit, table *stored, files []*written) {
	for _, w := range files {
		firstID := t.grow(table, int(w.rows), w.stats)
		t.addFile(table, c.fileID("inserted_into_table", table), w, placement{begin: c.id, firstRowID: firstID})
	}
	c.changes = slices.Compact(c.changes)
}

func (t *tx) dropView(c *commit, name string) {
	var id int64
	if t.one(`UPDATE ducklake_view SET end_snapshot = ? WHERE schema_id = 0 AND view_name = ? AND end_snapshot IS NULL RETURNING view_id`,
		[]any{c.id, name}, &id) {
		c.changes = append(c.changes, fmt.Sprint("dropped_view:", id))
		t.exec(`UPDATE ducklake_tag SET end_snapshot = ? WHERE object_id = ? AND end_snapshot IS NULL`, c.id, id)
	}
}

// versionedParts are the catalog tables in which a table has rows that begin and end with a snapshot.
var versionedParts = []string{
	"ducklake_table", "ducklake_column", "ducklake_column_tag", "ducklake_data_file", "ducklake_delete_file",
	"ducklake_partition_info", "ducklake_sort_info",
}

func (t *tx) dropTable(c *commit, name string) {
	var id int64
	if !t.one(`SELECT table_id FROM ducklake_table WHERE schema_id = 0 AND table_name = ? AND end_snapshot IS NULL`, []any{name}, &id) {
		return
	}
	c.changes = append(c.changes, fmt.Sprint("dropped_table:", id))
	for _, part := range versionedParts {
		t.exec("UPDATE "+part+" SET end_snapshot = ? WHERE table_id = ? AND end_snapshot IS NULL", c.id, id)
	}
	t.exec(`UPDATE ducklake_tag SET end_snapshot = ? WHERE object_id = ? AND end_snapshot IS NULL`, c.id, id)
}

// Close removes the files of a replacement that was not committed, and lets the next process have its turn.
func (r *Replacement) Close() (err error) {
	for table, files := range r.files {
		for _, w := range files {
			err = errors.Join(err, os.Remove(r.lake.path(filepath.Join(dirOf(table), w.name))))
		}
	}
	return errors.Join(err, r.turn.end())
}

// FormerLabel returns the label of the first replacement after a snapshot, or "" if there has been none.
func (l *Lake) FormerLabel(snapshot int64) (label string, err error) {
	err = l.view(func(t *tx) {
		t.one(`SELECT note FROM reel_notes WHERE name GLOB ?1 || '*' AND CAST(substr(name, length(?1) + 1) AS INTEGER) > ?2
			ORDER BY CAST(substr(name, length(?1) + 1) AS INTEGER) LIMIT 1`, []any{replacedNote, snapshot}, &label)
	})
	return label, err
}

// forgetReplaced removes all trace of the tables and views that replacements dropped before the oldest snapshot.
func (t *tx) forgetReplaced() {
	const isForgotten = `end_snapshot <= (SELECT min(snapshot_id) FROM ducklake_snapshot)
		AND EXISTS (SELECT 1 FROM reel_notes WHERE name = '` + replacedNote + `' || end_snapshot)`
	t.exec(`DELETE FROM ducklake_view WHERE ` + isForgotten)
	var table stored
	var tables []stored
	t.each(`SELECT table_id, table_name, begin_snapshot FROM ducklake_table WHERE `+isForgotten,
		nil, []any{&table.id, &table.Name, &table.begin}, func() { tables = append(tables, table) })
	for _, table := range tables {
		table.dir = dirOf(table.Name)
		t.retire(t.unusedFiles(&table))
		for _, name := range t.inlinedTables(table.id) {
			t.exec("DROP TABLE " + name)
		}
		t.exec(`DELETE FROM reel_notes WHERE name GLOB ?`, table.sumsPrefix()+"*")
		unversioned := []string{"ducklake_table_stats", "ducklake_table_column_stats", "ducklake_inlined_data_tables", "ducklake_schema_versions"}
		for _, part := range slices.Concat(versionedParts, unversioned) {
			t.exec("DELETE FROM "+part+" WHERE table_id = ?", table.id)
		}
	}
}
