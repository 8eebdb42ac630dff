package ducklake

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
)

// FlushInlined moves each table's inlined rows to a file, and returns how many there
// were. Every snapshot still has the rows that it had.
func (l *Lake) FlushInlined(ctx context.Context) (rows int, err error) {
	for _, table := range l.schema.Tables {
		n, err := l.flushInlined(ctx, table)
		rows += n
		if err != nil {
			return rows, err
		}
	}
	return rows, nil
}

func (l *Lake) flushInlined(ctx context.Context, described Table) (int, error) {
	var table *stored
	var rows []versioned
	if err := l.view(func(t *tx) { table = t.table(described); rows = t.inlinedRows(table, t.resolve(Latest)) }); err != nil || len(rows) == 0 {
		return 0, err
	}
	w, err := l.writeFile(ctx, table, each(rows), movedFile)
	if err != nil {
		return 0, err
	}
	return unlessOvertaken(len(rows), l.update(func(t *tx) {
		table := t.same(table)
		var moved int64
		for _, name := range table.inlined {
			moved += t.exec("DELETE FROM "+name+" WHERE begin_snapshot <= ?", w.snapshots.greatest)
		}
		if moved != w.rows {
			t.fail(errOvertaken)
		}
		t.dropSums(table, rows[len(rows)-1].id)
		c := t.begin()
		t.addFile(table, c.fileID("inline_flush", table), w, placement{w.snapshots.least, w.ids.least, w.snapshots.greatest})
		t.commit(c)
	}))
}

// same looks a table up again, and ends the upkeep if it has been replaced meanwhile.
func (t *tx) same(table *stored) *stored {
	if t.exists(`SELECT 1 FROM ducklake_table JOIN reel_notes ON name = ? || end_snapshot WHERE table_id = ?`, replacedNote, table.id) {
		t.fail(errOvertaken)
	}
	return t.table(table.Table)
}

// unlessOvertaken counts work that another process did first as none. Its file is left for [Lake.Cleanup].
func unlessOvertaken(count int, err error) (int, error) {
	if errors.Is(err, errOvertaken) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return count, nil
}

// retire takes files out of every snapshot, and schedules them for deletion.
func (t *tx) retire(files []File) {
	ids := "NULL"
	for _, f := range files {
		path, err := filepath.Rel(dataName, f.Path)
		t.fail(err)
		t.exec(`INSERT INTO ducklake_files_scheduled_for_deletion VALUES (?, ?, 1, ?)`, f.id, path, formatTime(now()))
		ids += fmt.Sprint(", ", f.id)
	}
	for _, name := range []string{"ducklake_data_file", "ducklake_file_column_stats"} {
		t.exec("DELETE FROM " + name + " WHERE data_file_id IN (" + ids + ")")
	}
}
