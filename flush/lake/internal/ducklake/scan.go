package ducklake

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/parquet-go/parquet-go"
)

// Scan returns a table's rows in one snapshot, in no promised order.
func (l *Lake) Scan(c Contents) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for v, err := range l.readFiles(c.Table, c.Files) {
			if (err != nil || v.snapshot <= c.Snapshot) && !yield(v.row, err) || err != nil {
				return
			}
		}
		for _, row := range c.Inlined {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// readFiles ends with the first error.
func (l *Lake) readFiles(table Table, files []File) iter.Seq2[versioned, error] {
	return func(yield func(versioned, error) bool) {
		more := true
		for i := 0; more && i < len(files); i++ {
			if err := l.readFile(table, files[i], func(v versioned) bool { more = yield(v, nil); return more }); err != nil {
				yield(versioned{}, err)
				return
			}
		}
	}
}

func (l *Lake) readFile(table Table, file File, visit func(versioned) bool) error {
	opened, closer, err := l.openParquet(file)
	if err != nil {
		return err
	}
	defer closer.Close()
	d := &decoder{file: file, columns: table.columns(), indexes: leafIndexes(opened.Schema())}
	for _, field := range table.fields() {
		if _, found := d.indexes[field.id]; !found && field.Type != Map {
			return unsupported("%s lacks the column %s", file.Path, field.Name)
		}
	}
	rows := parquet.NewReader(opened)
	defer rows.Close()
	for buffer := make([]parquet.Row, 1); ; {
		n, err := rows.ReadRows(buffer)
		if n > 0 {
			if v, err := d.decode(buffer[0]); err != nil || !visit(v) {
				return err
			}
		}
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return damaged(file.Path, err)
		case d.read != file.Rows && file.Rows != anyRows:
			return damaged(file.Path, fmt.Errorf("it has %d rows, not %d", d.read, file.Rows))
		default:
			return nil
		}
	}
}

// decoder turns one file's Parquet into rows. It goes by field ids, not names or order.
type decoder struct {
	file    File
	columns []field
	indexes map[int64]int
	leaves  [][]parquet.Value
	read    int64
}

func (d *decoder) decode(row parquet.Row) (v versioned, err error) {
	d.leaves = d.leaves[:0]
	for _, values := range row.Range {
		d.leaves = append(d.leaves, values)
	}
	v = versioned{row: make(Row, len(d.columns)), id: d.file.firstRowID + d.read, snapshot: d.file.begin}
	d.read++
	if i, kept := d.indexes[rowIDField.id]; kept {
		v.id = d.leaves[i][0].Int64()
	}
	if i, kept := d.indexes[snapshotField.id]; kept {
		v.snapshot = d.leaves[i][0].Int64()
	}
	for i, c := range d.columns {
		if c.Type != Map {
			v.row[i] = fromParquet(c.Type, d.leaves[d.indexes[c.id]][0])
			continue
		}
		v.row[i], err = mapFromParquet(d.leaves[d.indexes[c.id+1]], d.leaves[d.indexes[c.id+2]])
		if err != nil {
			return v, err
		}
	}
	return v, nil
}

// openParquet reads a file's footer. The caller must close it.
func (l *Lake) openParquet(file File) (*parquet.File, io.Closer, error) {
	f, err := os.Open(l.path(file.Path))
	if err != nil {
		return nil, nil, err
	}
	opened, err := parquet.OpenFile(f, file.SizeBytes, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, nil, errors.Join(damaged(file.Path, err), f.Close())
	}
	return opened, f, nil
}
