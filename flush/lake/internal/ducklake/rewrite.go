package ducklake

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// ErrMerged reports that a merge has replaced a file since [Rewrite.Prepare]. Prepare again, and commit.
var ErrMerged = errors.New("files were merged meanwhile")

// Keys is a set of a column's values. It may have nil.
type Keys map[any]bool

// Edit picks the rows of a table that have one of the Keys in a Column of text or numbers.
type Edit struct {
	Column string
	Keys   Keys
	// Change returns the row to put in the place of a picked one. It may see a row more than once. If it is nil, they are deleted.
	Change func(Row) (Row, error)
}

// Rewrite changes and deletes rows as if they had always been so. Like a merge, it puts new files in the place of
// old ones in every snapshot, and each row keeps its id and its snapshot. So the lake never has a delete file.
// The files of a rewrite that is not committed are left for [Lake.Cleanup].
type Rewrite struct {
	lake  *Lake
	edits map[string]Edit
	// rewritten has each file that has been looked at, by id. The value is nil if it has no picked row.
	rewritten map[int64]*written
	swaps     []swap
}

// swap is a file and the one that takes its place, which may have no rows.
type swap struct {
	table *stored
	old   File
	new   *written
}

// BeginRewrite takes the edits by the name of their table.
func (l *Lake) BeginRewrite(edits map[string]Edit) *Rewrite {
	return &Rewrite{lake: l, edits: edits, rewritten: map[int64]*written{}}
}

// Prepare writes a new file for each that has picked rows. A later call does only the files that are
// new since. The last call must be under [Lake.Lock], so that no row is added before the commit.
func (r *Rewrite) Prepare(ctx context.Context) error {
	r.swaps = nil
	for _, table := range r.lake.schema.Tables {
		edit := r.edits[table.Name]
		if len(edit.Keys) == 0 {
			continue
		}
		if err := r.prepareTable(ctx, table, edit); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rewrite) prepareTable(ctx context.Context, described Table, edit Edit) error {
	column := slices.IndexFunc(described.Columns, func(c Column) bool { return c.Name == edit.Column })
	if column < 0 {
		return fmt.Errorf("table %s has no column %s", described.Name, edit.Column)
	}
	table, files, err := r.filesWithPicked(ctx, described, func(v versioned) bool { return edit.Keys[v.row[column]] })
	if err != nil {
		return err
	}
	for _, f := range files {
		w, seen := r.rewritten[f.id]
		if !seen {
			w, err = r.rewriteFile(ctx, table, f, column, edit)
			if err != nil {
				return err
			}
			r.rewritten[f.id] = w
		}
		if w != nil {
			r.swaps = append(r.swaps, swap{table: table, old: f, new: w})
		}
	}
	return nil
}

// filesWithPicked returns all the table's files, once no picked row is inlined. If such a row
// were changed where it is, a flush that had already read it would bring the old one back.
func (r *Rewrite) filesWithPicked(ctx context.Context, described Table, picks func(versioned) bool) (table *stored, files []File, err error) {
	for {
		var inlined []versioned
		err = r.lake.view(func(t *tx) {
			table = t.table(described)
			latest := t.resolve(Latest)
			files = t.files(table, latest)
			inlined = t.inlinedRows(table, latest)
		})
		if err != nil {
			return nil, nil, err
		}
		if !slices.ContainsFunc(inlined, picks) {
			return table, files, r.lake.present(files)
		}
		if _, err := r.lake.flushInlined(ctx, described); err != nil {
			return nil, nil, err
		}
	}
}

// rewriteFile returns nil if the file has no picked row.
func (r *Rewrite) rewriteFile(ctx context.Context, table *stored, f File, column int, edit Edit) (*written, error) {
	found, err := r.lake.hasKey(f, table.columns()[column], edit.Keys)
	if err != nil || !found {
		return nil, errors.Join(err, ctx.Err())
	}
	edited := func(yield func(versioned, error) bool) {
		for v, err := range r.lake.readFiles(table.Table, []File{f}) {
			isPicked := err == nil && edit.Keys[v.row[column]]
			if isPicked && edit.Change == nil {
				continue
			}
			if isPicked {
				v.row, err = edit.Change(v.row)
			}
			if isPicked && err == nil {
				err = table.admit(v.row)
			}
			if !yield(v, err) {
				return
			}
		}
	}
	return r.lake.writeFile(ctx, table, edited, movedFile)
}

// Commit swaps the files, and then does what [Lake.Append] does, all in one transaction. It drops the
// snapshots that have files which it has not looked at. The old files wait for [Lake.Cleanup].
func (r *Rewrite) Commit(ctx context.Context, rows map[string][]Row, notes Notes) error {
	staging := r.lake.Stage()
	defer staging.Close()
	if err := staging.Add(ctx, rows); err != nil {
		return err
	}
	if err := staging.files.Wait(); err != nil {
		return err
	}
	return r.lake.update(func(t *tx) {
		t.putNotes(notes)
		if len(r.swaps) > 0 {
			c := t.begin()
			for _, s := range r.swaps {
				t.swap(c, s)
			}
			c.changes = slices.Compact(c.changes)
			t.commit(c)
			t.dropSnapshotsBefore(t.lastDrop(r.lake.schema.Tables), r.lake.schema.Tables)
		}
		t.add(staging.additions)
	})
}

func (t *tx) swap(c *commit, s swap) {
	if !t.exists(`SELECT 1 FROM ducklake_data_file WHERE data_file_id = ? AND end_snapshot IS NULL`, s.old.id) {
		t.fail(ErrMerged)
	}
	t.retire([]File{s.old})
	t.exec(`UPDATE ducklake_table_stats SET record_count = record_count - ? WHERE table_id = ?`, s.old.Rows-s.new.rows, s.table.id)
	id := c.fileID("rewrite_delete", s.table)
	if s.new.rows == 0 {
		t.sumFileSizes(s.table)
		return
	}
	t.grow(s.table, 0, s.new.stats) // a changed row may lie outside the table's bounds
	t.addFile(s.table, id, s.new, placement{begin: s.new.snapshots.least, partialMax: s.new.snapshots.greatest})
}

// lastDrop returns the last snapshot in which one of the tables was replaced or lost a file, or 0.
func (t *tx) lastDrop(tables []Table) (last int64) {
	for _, described := range tables {
		table := t.table(described)
		var ended int64
		t.one(`SELECT coalesce(max(end_snapshot), 0) FROM ducklake_data_file WHERE table_id = ?`, []any{table.id}, &ended)
		last = max(last, ended)
		if table.begin != firstTablesSnapshot {
			last = max(last, table.begin)
		}
	}
	return last
}

// ShrinkCatalog gives back the disk that rows took while they were inlined. If it fails, later rows use that room.
func (l *Lake) ShrinkCatalog() { _, _ = l.db.Exec("VACUUM") }

// SizeBytes adds up the files of the latest snapshot.
func (l *Lake) SizeBytes() (sizeBytes int64, err error) {
	err = l.view(func(t *tx) {
		t.one(`SELECT coalesce(sum(file_size_bytes), 0) FROM ducklake_data_file WHERE end_snapshot IS NULL`, nil, &sizeBytes)
	})
	return sizeBytes, err
}
