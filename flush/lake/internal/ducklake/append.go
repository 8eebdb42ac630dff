package ducklake

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	// maxInlinedBatchBytes is the most that one Append inlines for a table.
	maxInlinedBatchBytes = 256 << 10
	// maxInlinedBytes bounds a table's inlined rows, all of which every query loads.
	maxInlinedBytes = 2 << 20
	// inlinedRowOverheadBytes makes short rows count too.
	inlinedRowOverheadBytes = 256
	// maxFileWriters bounds the memory of a snapshot that adds to many tables.
	maxFileWriters = 2
)

// addition is the rows for one table, on their way in.
type addition struct {
	table *stored
	rows  []versioned
	stats stats
	file  *written // nil if the rows are inlined
	// needsRoom is true if the rows that are inlined already must first move to a file.
	isInlined, needsRoom bool
}

// Append adds rows, given by table name, as one snapshot, and sets the notes in the
// same transaction. It replaces invalid UTF-8 in the rows' text with U+FFFD, in place.
func (l *Lake) Append(ctx context.Context, rows map[string][]Row, notes Notes) error {
	staging := l.Stage()
	defer staging.Close()
	if err := staging.Add(ctx, rows); err != nil {
		return err
	}
	return staging.Commit(notes)
}

// Staging is an [Lake.Append] in steps. The files of the first tables are written while the caller makes the rows of the others.
type Staging struct {
	lake        *Lake
	inlineBytes int
	additions   []*addition
	files       errgroup.Group
}

// Stage begins a snapshot. The caller must close it.
func (l *Lake) Stage() *Staging {
	s := &Staging{lake: l, inlineBytes: maxInlinedBatchBytes}
	s.files.SetLimit(maxFileWriters)
	return s
}

// Close returns once the rows are no longer in use. Files that were not committed are left for [Lake.Cleanup].
func (s *Staging) Close() { _ = s.files.Wait() }

// Add takes the rows of some tables, of which it has had none yet.
func (s *Staging) Add(ctx context.Context, rows map[string][]Row) error {
	tables := s.lake.schema.Tables
	for name := range rows {
		if !slices.ContainsFunc(tables, func(t Table) bool { return t.Name == name }) {
			return fmt.Errorf("there is no table %s", name)
		}
	}
	var added []*addition
	if err := s.lake.view(func(t *tx) {
		for _, table := range tables {
			if len(rows[table.Name]) > 0 {
				added = append(added, t.newAddition(table, rows[table.Name], s.inlineBytes))
			}
		}
	}); err != nil {
		return err
	}
	s.additions = append(s.additions, added...)
	for _, a := range added {
		if !a.isInlined {
			s.files.Go(func() error { return s.lake.writeAddition(ctx, a) })
		} else if err := s.lake.prepareInlined(ctx, a); err != nil {
			return err
		}
	}
	return nil
}

// newAddition decides whether the rows are few enough to inline.
func (t *tx) newAddition(table Table, rows []Row, inlineBytes int) *addition {
	a := &addition{table: t.table(table), rows: make([]versioned, len(rows))}
	batchBytes := 0
	for i, row := range rows {
		a.rows[i].row = row
		if batchBytes <= inlineBytes {
			batchBytes += sizeBytes(row) + inlinedRowOverheadBytes
		}
	}
	a.isInlined = batchBytes <= inlineBytes && len(a.table.inlined) > 0
	a.needsRoom = a.isInlined && t.inlinedBytes(a.table)+batchBytes > maxInlinedBytes
	return a
}

func (l *Lake) prepareInlined(ctx context.Context, a *addition) error {
	if err := a.admit(); err != nil {
		return err
	}
	a.stats = newStats(a.table.Table)
	columns := a.table.columns()
	for _, v := range a.rows {
		a.stats.add(columns, v.row)
	}
	if !a.needsRoom {
		return nil
	}
	_, err := l.flushInlined(ctx, a.table.Table)
	return err
}

func (a *addition) admit() error {
	for _, v := range a.rows {
		if err := a.table.admit(v.row); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lake) writeAddition(ctx context.Context, a *addition) (err error) {
	if err := a.admit(); err != nil {
		return err
	}
	a.file, err = l.writeFile(ctx, a.table, each(a.rows), addedFile)
	if err == nil {
		a.stats = a.file.stats
	}
	return err
}

// Commit adds the rows as one snapshot, and sets the notes in the same transaction.
func (s *Staging) Commit(notes Notes) error {
	if err := s.files.Wait(); err != nil {
		return err
	}
	return s.lake.update(func(t *tx) {
		t.putNotes(notes)
		t.setDataPath(s.lake.dataPath())
		t.add(s.additions)
	})
}

// add commits the rows as one snapshot, if there are any.
func (t *tx) add(additions []*addition) {
	c := t.begin()
	for _, a := range additions {
		table := t.table(a.table.Table) // again, now that nobody else can change it
		firstID := t.grow(table, len(a.rows), a.stats)
		if a.file != nil {
			t.addFile(table, c.fileID("inserted_into_table", table), a.file, placement{begin: c.id, firstRowID: firstID})
			continue
		}
		c.fileID("inlined_insert", table)
		t.inline(table, a.rows, firstID, c.id)
	}
	if len(additions) > 0 {
		t.commit(c)
	}
}
