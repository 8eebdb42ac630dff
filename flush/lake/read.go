package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// Latest stands for the newest snapshot.
const Latest = ducklake.Latest

// InlinedSchema is the schema of the tables that [Relation.Inlined] fills.
const InlinedSchema = "inlined"

// Snapshot is the lake as one write or one step of upkeep left it.
type Snapshot struct {
	ID int64
	// Time is when it was committed, not when its events happened.
	Time time.Time
	// Changes are in DuckLake's words, with tables by name: "inlined_insert:events".
	Changes string
}

// Snapshots returns those that have not expired, oldest first.
func (l Lake) Snapshots(ctx context.Context) (snapshots []Snapshot, err error) {
	objectID := regexp.MustCompile(`:\d+\b`)
	err = l.with(ctx, func(opened *ducklake.Lake) error {
		found, listErr := opened.Snapshots()
		names, namesErr := opened.Names()
		named := func(match string) string {
			id, _ := strconv.ParseInt(match[1:], 10, 64)
			return ":" + cmp.Or(names[id], match[1:])
		}
		for _, s := range found {
			snapshots = append(snapshots, Snapshot{ID: s.ID, Time: s.Time, Changes: objectID.ReplaceAllStringFunc(s.Changes, named)})
		}
		return errors.Join(listErr, namesErr)
	})
	return snapshots, err
}

// SnapshotAt returns the id of the snapshot that was the latest at a time.
func (l Lake) SnapshotAt(ctx context.Context, at time.Time) (int64, error) {
	snapshots, err := l.Snapshots(ctx)
	if err != nil {
		return 0, err
	}
	for _, s := range slices.Backward(snapshots) {
		if !s.Time.After(at) {
			return s.ID, nil
		}
	}
	return 0, l.explain(fmt.Errorf("%w: all are later than %s", ErrNoSnapshot, at.Format(time.RFC3339)))
}

// Reading is one snapshot, ready for a DuckDB whose working folder is the lake's.
// No file of it is removed before Close.
type Reading struct {
	// Relations are the tables and views, each after those that it uses.
	Relations []Relation

	lake *ducklake.Lake
}

// Relation is a table or a view.
type Relation struct {
	Name string
	// SQL creates it, once the schema [InlinedSchema] and the relations that it Uses exist.
	SQL  string
	Uses []string
	// Files are those that it reads itself.
	Files []string
	// Inlined are rows to append to the table of the same name in [InlinedSchema], which SQL creates.
	// A value is nil, bool, int32, int64, time.Time, string, []byte or map[string]string.
	Inlined [][]any
}

// Read opens a snapshot, or the [Latest]. One from before a [Lake.Update] has the tables and views that it had then.
func (l Lake) Read(ctx context.Context, snapshot int64) (*Reading, error) {
	opened, err := l.open(ctx)
	if err != nil {
		return nil, l.explain(err)
	}
	relations, err := relationsAt(opened, snapshot)
	if err != nil {
		return nil, l.explain(errors.Join(err, opened.Close()))
	}
	return &Reading{Relations: relations, lake: opened}, nil
}

func relationsAt(l *ducklake.Lake, snapshot int64) (relations []Relation, err error) {
	snapshot, err = l.Resolve(snapshot)
	if err != nil {
		return nil, err
	}
	then, err := schemaAt(l, snapshot)
	if err != nil {
		return nil, err
	}
	tables, err := l.ReadTables(snapshot, then.Tables...)
	if err != nil {
		return nil, err
	}
	for _, c := range tables {
		table := Relation{Name: c.Table.Name, SQL: c.SQL(time.Now(), InlinedSchema), Inlined: c.Inlined}
		for _, f := range c.Files {
			table.Files = append(table.Files, f.Path)
		}
		relations = append(relations, table)
	}
	qualifiedName := regexp.MustCompile(regexp.QuoteMeta(ducklake.Qualifier) + `(\w+)`)
	for _, v := range then.Views { // not the catalog's copies, which a user may have replaced
		view := Relation{Name: v.Name, SQL: "CREATE VIEW " + v.Name + " AS " + strings.ReplaceAll(v.SQL, ducklake.Qualifier, "")}
		for _, use := range qualifiedName.FindAllStringSubmatch(v.SQL, -1) {
			view.Uses = append(view.Uses, use[1])
		}
		relations = append(relations, view)
	}
	return relations, nil
}

// Close lets the snapshot's files go.
func (r *Reading) Close() error { return r.lake.Close() }
