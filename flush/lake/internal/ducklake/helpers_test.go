package ducklake

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"
)

// events is the schema of the reference lakes.
var events = Schema{
	Tables: []Table{{Name: "events", Columns: []Column{
		{Name: "seq", Type: Int64}, {Name: "ts", Type: Timestamp}, {Name: "scope", Type: Varchar},
		{Name: "alarm_immediate", Type: Boolean}, {Name: "detail", Type: Map}, {Name: "payload", Type: Blob},
	}}},
	Views: []View{{Name: "alarms", SQL: "SELECT seq, ts FROM " + Qualifier + "events WHERE alarm_immediate"}},
}

var background = context.Background()

// failer is what testing and rapid share.
type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func open(t *testing.T, dir string) *Lake {
	t.Helper()
	l, err := Open(t.Context(), dir, events)
	must(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

// reference returns a copy of a lake that DuckDB's extension wrote.
func reference(t *testing.T, stage string) string {
	t.Helper()
	source := filepath.Join(cmp.Or(os.Getenv("REEL_TESTDATA"), "../../../../../shared"), "ducklake", stage)
	if _, err := os.Stat(source); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("needs the reference lakes in REEL_TESTDATA: %v", err)
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(source)))
	db, err := sql.Open("sqlite", filepath.Join(dir, catalogName))
	must(t, err)
	defer db.Close()
	_, err = db.Exec(`CREATE TABLE reel_notes (name VARCHAR PRIMARY KEY, note BLOB NOT NULL)`) // the one table that is not DuckLake's
	must(t, err)
	return dir
}

func numbered(first, last int64) (rows []Row) {
	for seq := first; seq <= last; seq++ {
		rows = append(rows, Row{seq, time.Unix(seq, 0).UTC(), "test", seq%2 == 0, map[string]string{"n": fmt.Sprint(seq)}, []byte{byte(seq)}})
	}
	return rows
}

// put appends rows where the test wants them, whatever their size.
func put(t failer, l *Lake, rows []Row, inline bool) {
	t.Helper()
	limit := 0
	if inline {
		limit = maxInlinedBytes
	}
	must(t, staged(t, l, rows, limit).Commit(nil))
}

func staged(t failer, l *Lake, rows []Row, inlineBytes int) *Staging {
	t.Helper()
	s := l.Stage()
	s.inlineBytes = inlineBytes
	must(t, s.Add(background, map[string][]Row{events.Tables[0].Name: rows}))
	must(t, s.files.Wait())
	return s
}

func rowsAt(t failer, l *Lake, snapshot int64) (rows []Row) {
	t.Helper()
	contents, err := l.Read(snapshot)
	must(t, err)
	for row, err := range l.Scan(contents[0]) {
		must(t, err)
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b Row) int { return compare(a[0], b[0]) })
	return rows
}

func wantRows(t failer, l *Lake, snapshot int64, want []Row) {
	t.Helper()
	got := rowsAt(t, l, snapshot)
	if len(got) != len(want) {
		t.Fatalf("snapshot %d has %d rows, want %d", snapshot, len(got), len(want))
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("snapshot %d has\n%#v, want\n%#v", snapshot, got[i], want[i])
		}
	}
}

// query returns a line for each row.
func query(t failer, l *Lake, statement string) (lines []string) {
	t.Helper()
	rows, err := l.db.Query(statement)
	must(t, err)
	defer rows.Close()
	names, _ := rows.Columns()
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i := range targets {
		targets[i] = &values[i]
	}
	for rows.Next() {
		must(t, rows.Scan(targets...))
		lines = append(lines, fmt.Sprintf("%#v", values))
	}
	must(t, rows.Err())
	return lines
}

func dataFiles(l *Lake) []string {
	paths, _ := filepath.Glob(l.path("data/main/events/*"))
	return paths
}

// counted returns a check that some upkeep did so much.
func counted(t failer, want int) func(int, error) {
	return func(got int, err error) {
		t.Helper()
		if err != nil || got != want {
			t.Fatalf("counted %d, %v; want %d", got, err, want)
		}
	}
}
