package ducklake

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/reel/reel/flush/internal/pack"
)

const (
	// targetFileBytes is the size at which a merge stops adding files. A merged one of half
	// that size is left alone, which bounds what a merge writes over again.
	targetFileBytes = 12 << 20
	// A file of hugeFileBytes has a huge value, which would take much time and memory to merge.
	hugeFileBytes = 2 * targetFileBytes
	// minLoneBytes is the size from which a file is worth compressing harder by itself.
	minLoneBytes = 256 << 10
	// minJoinedPart is how much larger a merged file may be than what is added to it.
	minJoinedPart = 4
)

// Merge joins each table's small files, compresses them harder, and returns how many it replaced.
// Every snapshot still has the rows that it had. The old files wait for [Lake.Cleanup].
func (l *Lake) Merge(ctx context.Context) (replaced int, err error) {
	return l.mergeChosen(ctx, math.MaxInt64, func(files []File) []File { return files })
}

// MergeSome is Merge for a caller who comes again. It stops soon after it has written limitBytes,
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
				WHERE table_name = ? AND coalesce(t.end_snapshot, ducklake_data_file.end_snapshot) IS NULL
					AND ducklake_data_file.path NOT GLOB ? AND file_size_bytes < ?`,
				[]any{table.Name, "*" + tightSuffix, hugeFileBytes}, &n)
			sizeBytes += n
		}
	})
	return sizeBytes, err
}

func (l *Lake) mergeChosen(ctx context.Context, limitBytes int64, choose func([]File) []File) (replaced int, err error) {
	m := merger{lake: l}
	defer m.close()
	for _, described := range l.schema.Tables {
		var table *stored
		var files []File
		if err := l.view(func(t *tx) { table = t.table(described); files = t.files(table, t.resolve(Latest)) }); err != nil {
			return replaced, err
		}
		files = choose(slices.DeleteFunc(files, File.isFinal))
		for len(files) > 1 || len(files) == 1 && !files[0].isTight() && files[0].SizeBytes >= minLoneBytes {
			if m.work() >= limitBytes {
				return replaced, nil
			}
			w, taken, err := m.mergeFirst(ctx, table, files)
			if err != nil {
				return replaced, err
			}
			n, err := l.commitMerge(table, files[:taken], w)
			replaced += n
			if err != nil {
				return replaced, err
			}
			files = files[taken:]
		}
	}
	return replaced, nil
}

func (f File) isFinal() bool {
	return f.isTight() && f.SizeBytes >= targetFileBytes/2 || f.SizeBytes >= hugeFileBytes
}

func (f File) isTight() bool { return strings.HasSuffix(f.Path, tightSuffix) }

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

// merger takes its packer only once there is something to merge.
type merger struct {
	lake   *Lake
	packer *pack.Packer
}

func (m *merger) close() {
	if m.packer != nil {
		m.packer.Release()
	}
}

func (m *merger) work() int64 {
	if m.packer == nil {
		return 0
	}
	return m.packer.Work()
}

// mergeFirst writes one file, of as many of the first files as it takes to fill it. How far they shrink shows only on the way.
func (m *merger) mergeFirst(ctx context.Context, table *stored, files []File) (w *written, taken int, err error) {
	if m.packer == nil {
		m.packer, err = pack.Take(ctx, pack.Tight)
	}
	if err := errors.Join(err, m.lake.present(files)); err != nil {
		return nil, 0, err
	}
	fullAt := m.work() + targetFileBytes
	rows := func(yield func(versioned, error) bool) {
		for ; taken < len(files) && (taken < 2 || m.work() < fullAt); taken++ {
			for v, err := range m.lake.readFiles(table.Table, files[taken:taken+1]) {
				if !yield(v, err) {
					return
				}
			}
		}
	}
	w, err = m.lake.writeFile(ctx, table, rows, fileKind{history: true, tight: m.packer})
	return w, taken, err
}

// commitMerge commits one file, so that a kill loses little.
func (l *Lake) commitMerge(table *stored, run []File, w *written) (int, error) {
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
