package ducklake

import (
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/reel/reel/flush/internal/pack"
	"github.com/reel/reel/ring/durable"
)

const (
	// filePrefix tells this package's files from those that DuckDB may be about to commit.
	filePrefix = "reel-"
	// tightSuffix ends the name of a file that is compressed as hard as it will be.
	tightSuffix = "-tight.parquet"
)

// written is a data file that the catalog does not have yet.
type written struct {
	name                        string
	rows, sizeBytes, footerSize int64
	stats                       stats
	columnBytes                 map[int64]int64
	// For a file that keeps its rows' ids and snapshots, the bounds of those.
	ids, snapshots bounds
}

// fileKind says how a data file is written.
type fileKind struct {
	// history keeps each row's id and snapshot.
	history bool
	// tight, unless it is nil, takes the place of a quick packer.
	tight *pack.Packer
}

var (
	addedFile = fileKind{}
	movedFile = fileKind{history: true}
)

// writeFile publishes rows as a new data file. It does not use the catalog.
func (l *Lake) writeFile(ctx context.Context, table *stored, rows iter.Seq2[versioned, error], kind fileKind) (*written, error) {
	packer := kind.tight
	suffix := tightSuffix
	if packer == nil {
		packer = pack.TakeQuick()
		defer packer.Release()
		suffix = ".parquet"
	}
	w := &written{name: filePrefix + uuid.Must(uuid.NewV7()).String() + suffix}
	if err := durable.MkdirAll(l.path(table.dir)); err != nil {
		return nil, err
	}
	return w, durable.Publish(filepath.Join(l.path(table.dir), w.name), func(f *os.File) error {
		e, err := newEncoder(f, packer, table.Table, kind.history)
		if err != nil {
			return err
		}
		return w.fill(ctx, e, rows)
	})
}

func (w *written) fill(ctx context.Context, e *encoder, rows iter.Seq2[versioned, error]) (err error) {
	for v, err := range rows {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if err := e.encode(v); err != nil {
			return err
		}
	}
	w.footerSize, err = e.close()
	w.rows = e.footer.NumRows
	w.sizeBytes = e.offset
	w.stats = e.stats
	w.columnBytes = e.columnBytes
	if ids, hasHistory := e.stats[rowIDField.id]; hasHistory {
		w.ids = *ids
		w.snapshots = *e.stats[snapshotField.id]
	}
	return err
}

// placement is where a new file stands in its table's history. nil is NULL.
type placement struct{ begin, firstRowID, partialMax any }

func (t *tx) addFile(table *stored, id int64, w *written, p placement) {
	t.exec(`INSERT INTO ducklake_data_file VALUES (?, ?, ?, NULL, NULL, ?, 1, 'parquet', ?, ?, ?, ?, NULL, NULL, NULL, ?)`,
		id, table.id, p.begin, w.name, w.rows, w.sizeBytes, w.footerSize, p.firstRowID, p.partialMax)
	for _, f := range table.fields() {
		if b := w.stats[f.id]; b != nil {
			least, greatest, _ := b.texts()
			t.exec(`INSERT INTO ducklake_file_column_stats VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)`,
				id, table.id, f.id, w.columnBytes[f.id], b.values, b.nulls, least, greatest)
		}
	}
	t.sumFileSizes(table)
}

func (t *tx) sumFileSizes(table *stored) {
	t.exec(`UPDATE ducklake_table_stats SET file_size_bytes =
		(SELECT coalesce(sum(file_size_bytes), 0) FROM ducklake_data_file WHERE table_id = ?1 AND end_snapshot IS NULL) WHERE table_id = ?1`, table.id)
}

func each(rows []versioned) iter.Seq2[versioned, error] {
	return func(yield func(versioned, error) bool) {
		for _, v := range rows {
			if !yield(v, nil) {
				return
			}
		}
	}
}
