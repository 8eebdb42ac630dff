package ducklake

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/ring/durable"
)

// anyRows stands for a count of rows that only the catalog knows.
const anyRows = -1

// Salvage returns every row that can be read of one table of the lake in dir, in any
// snapshot and perhaps more than once. It needs no catalog for the rows that are in
// files, and it goes on after an error.
func Salvage(ctx context.Context, dir string, schema Schema, name string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		folder, err := lockFolder(ctx, dir, durable.Shared) // no file is removed meanwhile
		if err != nil {
			yield(nil, err)
			return
		}
		defer folder.Close()
		table := schema.Tables[slices.IndexFunc(schema.Tables, func(t Table) bool { return t.Name == name })]

		// Inlined rows come first, since they move to files.
		rows, err := inlinedIn(ctx, dir, schema, table)
		if err != nil && !yield(nil, err) {
			return
		}
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
		files, err := filesIn(dir, table)
		if err != nil && !yield(nil, err) {
			return
		}
		unopened := &Lake{dir: dir}
		for _, file := range files {
			for v, err := range unopened.readFiles(table, []File{file}) {
				if !yield(v.row, errors.Join(err, ctx.Err())) || ctx.Err() != nil {
					return
				}
			}
		}
	}
}

func inlinedIn(ctx context.Context, dir string, schema Schema, table Table) (rows []Row, err error) {
	if _, err := os.Stat(filepath.Join(dir, catalogName)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	l, err := Open(ctx, dir, schema)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	var sound []versioned
	var damage error
	err = l.view(func(t *tx) { sound, damage = t.soundInlinedRows(t.table(table), t.resolve(Latest)) })
	for _, v := range sound {
		rows = append(rows, v.row)
	}
	return rows, errors.Join(err, damage)
}

func filesIn(dir string, table Table) ([]File, error) {
	folder := dirOf(table.Name)
	entries, err := os.ReadDir(filepath.Join(dir, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []File
	for _, entry := range entries {
		info, statErr := entry.Info()
		if statErr == nil && strings.HasSuffix(entry.Name(), ".parquet") {
			files = append(files, File{Path: filepath.Join(folder, entry.Name()), SizeBytes: info.Size(), Rows: anyRows})
		}
	}
	return files, err
}
