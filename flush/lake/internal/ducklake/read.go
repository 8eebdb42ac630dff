package ducklake

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Contents says where a table's rows are in one snapshot. The files stay until the Lake is closed.
type Contents struct {
	Table    Table
	Snapshot int64
	Files    []File
	Inlined  []Row

	inlined []versioned
}

// Rows counts them, along with any rows of later snapshots in a [File.Partial].
func (c Contents) Rows() int64 {
	rows := int64(len(c.Inlined))
	for _, f := range c.Files {
		rows += f.Rows
	}
	return rows
}

// File is a data file.
type File struct {
	// Path is relative to the lake's folder.
	Path            string
	Rows, SizeBytes int64
	// Partial is true if it also has rows that later snapshots added.
	Partial bool
	// Newest bounds the table's first Timestamp column from above. It is zero if
	// that is not known, or if the column has nulls.
	Newest time.Time

	id, begin, lastSnapshot, firstRowID int64
}

// Probe fails if a table cannot be read or lacks a file. It reads no row.
func (l *Lake) Probe() error {
	files, err := l.allFiles()
	if err != nil {
		return err
	}
	return l.present(files)
}

// allFiles returns the files of every table in the latest snapshot.
func (l *Lake) allFiles() (files []File, err error) {
	err = l.view(func(t *tx) {
		snapshot := t.resolve(Latest)
		for _, table := range l.schema.Tables {
			files = append(files, t.files(t.table(table), snapshot)...)
		}
	})
	return files, err
}

// Read returns the contents of each of the schema's tables in a snapshot, or in the [Latest].
func (l *Lake) Read(snapshot int64) ([]Contents, error) {
	return l.ReadTables(snapshot, l.schema.Tables...)
}

// ReadTables is [Lake.Read] for some tables, which may be those from before a [Replacement].
func (l *Lake) ReadTables(snapshot int64, tables ...Table) (contents []Contents, err error) {
	err = l.view(func(t *tx) {
		snapshot = t.resolve(snapshot)
		for _, described := range tables {
			table := t.tableAt(described, snapshot)
			c := Contents{Table: described, Snapshot: snapshot, Files: t.files(table, snapshot), inlined: t.inlinedRows(table, snapshot)}
			for _, v := range c.inlined {
				c.Inlined = append(c.Inlined, v.row)
			}
			t.fail(l.present(c.Files))
			contents = append(contents, c)
		}
	})
	return contents, err
}

func (l *Lake) present(files []File) error {
	for _, f := range files {
		info, err := os.Stat(l.path(f.Path))
		if os.IsNotExist(err) {
			return damaged(f.Path, os.ErrNotExist)
		} else if err != nil {
			return err
		}
		if info.Size() != f.SizeBytes {
			return damaged(f.Path, fmt.Errorf("it has %d bytes, not %d", info.Size(), f.SizeBytes))
		}
	}
	return nil
}

// timeField returns the first Timestamp column, if there is one.
func (t Table) timeField() field {
	for _, f := range t.columns() {
		if f.Type == Timestamp {
			return f
		}
	}
	return field{}
}

// files returns a snapshot's files in the order in which they were begun.
func (t *tx) files(table *stored, snapshot int64) (files []File) {
	var f File
	var name string
	var relative bool
	var newest sql.NullString
	t.each(`SELECT f.data_file_id, path, path_is_relative, record_count, file_size_bytes, begin_snapshot,
			coalesce(row_id_start, 0), coalesce(partial_max, begin_snapshot), max_value
		FROM ducklake_data_file f LEFT JOIN ducklake_file_column_stats s ON s.data_file_id = f.data_file_id AND column_id = ?3 AND null_count = 0
		WHERE f.table_id = ?1 AND begin_snapshot <= ?2 AND (end_snapshot IS NULL OR end_snapshot > ?2)
		ORDER BY begin_snapshot, f.data_file_id`,
		[]any{table.id, snapshot, table.timeField().id},
		[]any{&f.id, &name, &relative, &f.Rows, &f.SizeBytes, &f.begin, &f.firstRowID, &f.lastSnapshot, &newest}, func() {
			if !relative || !filepath.IsLocal(name) {
				t.fail(unsupported("table %s has the file %s, outside the lake", table.Name, name))
			}
			f.Path = filepath.Join(table.dir, name)
			f.Partial = f.lastSnapshot > snapshot
			f.Newest, _ = parseBound(Timestamp, newest).(time.Time)
			files = append(files, f)
		})
	return files
}
