package ducklake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// targetFileBytes is the size at which a merge stops adding files. A merged one of half
	// that size is left alone, which bounds what a merge writes over again.
	targetFileBytes = 16 << 20
	// minLoneBytes is the size from which a file is worth compressing harder by itself.
	minLoneBytes = 256 << 10
	// minJoinedPart is how much larger a merged file may be than what is added to it.
	minJoinedPart = 4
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

// Merge joins each table's small files, compresses them harder, and returns how many it replaced.
// Every snapshot still has the rows that it had. The old files wait for [Lake.Cleanup].
func (l *Lake) Merge(ctx context.Context) (replaced int, err error) {
	return l.mergeChosen(ctx, math.MaxInt64, func(files []File) []File { return files })
}

// MergeSome is Merge for a caller who comes again. It stops soon after limitBytes of files,
// and leaves a merged file alone until there is enough to add to it.
func (l *Lake) MergeSome(ctx context.Context, limitBytes int64) (replaced int, err error) {
	return l.mergeChosen(ctx, limitBytes, worthMerging)
}

// LooseBytes returns the size of the files that a merge would compress harder.
func (l *Lake) LooseBytes() (sizeBytes int64, err error) {
	err = l.view(func(t *tx) {
		for _, table := range l.schema.Tables {
			var n int64
			t.one(`SELECT coalesce(sum(file_size_bytes), 0) FROM ducklake_data_file JOIN ducklake_table t USING (table_id)
				WHERE table_name = ? AND coalesce(t.end_snapshot, ducklake_data_file.end_snapshot) IS NULL AND ducklake_data_file.path NOT GLOB ?`,
				[]any{table.Name, "*" + tightSuffix}, &n)
			sizeBytes += n
		}
	})
	return sizeBytes, err
}

func (l *Lake) mergeChosen(ctx context.Context, limitBytes int64, choose func([]File) []File) (replaced int, err error) {
	for _, described := range l.schema.Tables {
		var table *stored
		var files []File
		if err := l.view(func(t *tx) { table = t.table(described); files = t.files(table, t.resolve(Latest)) }); err != nil {
			return replaced, err
		}
		files = slices.DeleteFunc(files, func(f File) bool { return f.isTight() && f.SizeBytes >= targetFileBytes/2 })
		for _, run := range mergeRuns(choose(files)) {
			if limitBytes <= 0 {
				return replaced, nil
			}
			n, err := l.merge(ctx, table, run)
			replaced += n
			if err != nil {
				return replaced, err
			}
			limitBytes -= sizeOf(run)
		}
	}
	return replaced, nil
}

func (f File) isTight() bool { return strings.HasSuffix(f.Path, tightSuffix) }

func sizeOf(files []File) (sizeBytes int64) {
	for _, f := range files {
		sizeBytes += f.SizeBytes
	}
	return sizeBytes
}

// worthMerging leaves out the tight files that are much larger than all that would join them. So a row is written again only a few times.
func worthMerging(files []File) []File {
	var joiningBytes int64
	var tight []File
	for _, f := range files {
		if f.isTight() {
			tight = append(tight, f)
		} else {
			joiningBytes += f.SizeBytes
		}
	}
	slices.SortFunc(tight, func(a, b File) int { return cmp.Compare(a.SizeBytes, b.SizeBytes) })
	for _, f := range tight {
		if f.SizeBytes/minJoinedPart <= joiningBytes {
			joiningBytes += f.SizeBytes
		}
	}
	return slices.DeleteFunc(files, func(f File) bool { return f.isTight() && f.SizeBytes/minJoinedPart > joiningBytes })
}

func mergeRuns(files []File) (runs [][]File) {
	var run []File
	var runBytes int64
	for i, f := range files {
		run = append(run, f)
		runBytes += f.SizeBytes
		if runBytes < targetFileBytes && i < len(files)-1 {
			continue
		}
		if len(run) > 1 || !f.isTight() && runBytes >= minLoneBytes {
			runs = append(runs, run)
		}
		run = nil
		runBytes = 0
	}
	return runs
}

// merge commits one run, so that a kill loses little.
func (l *Lake) merge(ctx context.Context, table *stored, run []File) (int, error) {
	if err := l.present(run); err != nil {
		return 0, err
	}
	w, err := l.writeFile(ctx, table, l.readFiles(table.Table, run), mergedFile)
	if err != nil {
		return 0, err
	}
	return unlessOvertaken(len(run), l.update(func(t *tx) {
		table := t.same(table)
		for _, f := range run {
			if !t.exists(`SELECT 1 FROM ducklake_data_file WHERE data_file_id = ? AND end_snapshot IS NULL`, f.id) {
				t.fail(errOvertaken)
			}
		}
		t.retire(run)
		c := t.begin()
		t.addFile(table, c.fileID("merge_adjacent", table), w, placement{begin: w.snapshots.least, partialMax: w.snapshots.greatest})
		t.commit(c)
	}))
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
