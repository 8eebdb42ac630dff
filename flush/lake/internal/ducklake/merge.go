package ducklake

import (
	"context"

	"github.com/reel/reel/flush/internal/pack"
)

// Merge joins each table's small files, compresses them harder, and returns how many it replaced. It stops soon after it
// has written limitBytes. Every snapshot still has the rows that it had. The old files wait for [Lake.Cleanup].
func (l *Lake) Merge(ctx context.Context, limitBytes int64) (replaced int, err error) {
	return l.mergeChosen(ctx, limitBytes, func(files []candidate) []candidate { return files })
}

// MergeSome is Merge for a caller who comes again. It leaves a merged file alone until there is enough to add to it.
func (l *Lake) MergeSome(ctx context.Context, limitBytes int64) (replaced int, err error) {
	return l.mergeChosen(ctx, limitBytes, worthMerging)
}

func (l *Lake) mergeChosen(ctx context.Context, limitBytes int64, choose func([]candidate) []candidate) (replaced int, err error) {
	m := merger{lake: l}
	defer m.close()
	for _, described := range l.schema.Tables {
		table, all, err := l.latestFiles(described)
		if err != nil {
			return replaced, err
		}
		candidates, err := l.candidates(all)
		if err != nil {
			return replaced, err
		}
		for files := filesOf(choose(candidates)); gainsByMerge(files); {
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
		m.packer, err = pack.TakeTight(ctx)
	}
	if err != nil {
		return nil, 0, err
	}
	fullAt := m.work() + targetFileBytes
	rows := func(yield func(versioned, error) bool) {
		for ; taken < len(files) && (m.work() < fullAt || !gainsByMerge(files[:taken])); taken++ {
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
