//go:build cgo

package ducklake

import (
	"database/sql"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"
	"pgregory.net/rapid"
)

func duckDB(t *testing.T) *sql.DB {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

// attach gives DuckDB a snapshot's files, and returns how many rows are inlined instead.
func attach(t *testing.T, db *sql.DB, l *Lake, snapshot int64, now time.Time) int {
	t.Chdir(l.dir)
	contents, err := l.Read(snapshot)
	must(t, err)
	_, err = db.Exec(`DROP VIEW IF EXISTS events; DROP SCHEMA IF EXISTS i CASCADE; CREATE SCHEMA i;` + contents[0].SQL(now, "i"))
	must(t, err)
	return len(contents[0].Inlined)
}

func TestDuckDBReadsEverySnapshotOfBothWriters(t *testing.T) {
	db, ours, dir := duckDB(t), open(t, t.TempDir()), reference(t, "3-merged")
	rows := recordedRows(t, dir)
	for _, stage := range stages[:3] {
		replay(t, ours, stage, rows)
	}
	for _, l := range []*Lake{ours, open(t, dir)} {
		for snapshot, want := range []int{0, 0, 0, 3, 23, 25, 25, 45, 45} {
			inlined := attach(t, db, l, int64(snapshot), time.Now())
			found, err := db.Query(`SELECT seq, ts, scope, alarm_immediate, detail['odd key'], cardinality(detail), payload FROM events ORDER BY seq`)
			must(t, err)
			n := 0
			for ; found.Next(); n++ {
				got, row := make([]any, 7), rows[n]
				must(t, found.Scan(&got[0], &got[1], &got[2], &got[3], &got[4], &got[5], &got[6]))
				if want := slices.Concat(row[:4], Row{row[4].(map[string]string)["odd key"], 5, row[5]}); fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("snapshot %d has %v, want %v", snapshot, got, want)
				}
			}
			if n != want || inlined != 0 || found.Err() != nil {
				t.Errorf("snapshot %d has %d rows and %d inlined, want %d: %v", snapshot, n, inlined, want, found.Err())
			}
		}
	}
}

func TestDuckDBOpensNoFileThatIsTooOld(t *testing.T) {
	db, l := duckDB(t), open(t, t.TempDir())
	put(t, l, numbered(1, 2), false)
	old := dataFiles(l)[0]
	put(t, l, numbered(9000, 9002), false)
	attach(t, db, l, Latest, time.Unix(9100, 0))
	must(t, os.Truncate(old, 0))
	var n int
	if err := db.QueryRow(`SELECT count(*) FROM events WHERE ts > to_timestamp(9100) - INTERVAL 1 HOUR`).Scan(&n); err != nil || n != 3 {
		t.Errorf("the last hour has %d rows, %v", n, err)
	}
	if err := db.QueryRow(`SELECT count(*) FROM events WHERE ts > to_timestamp(1)`).Scan(&n); err == nil {
		t.Errorf("counted %d rows without the old file", n)
	}
}

func TestMapTextIsDuckDBs(t *testing.T) {
	db := duckDB(t)
	rapid.Check(t, func(t *rapid.T) {
		key, value := awkwardText.Draw(t, "key"), awkwardText.Draw(t, "value")
		want := map[string]string{key: value, "other" + key: key}
		var same bool
		var theirs string
		must(t, db.QueryRow(`SELECT cardinality(m) = 2 AND m[decode(unhex($2))] = decode(unhex($3)), m::VARCHAR
			FROM (SELECT decode(unhex($1))::MAP(VARCHAR, VARCHAR) AS m)`,
			fmt.Sprintf("%x", formatMap(want)), fmt.Sprintf("%x", key), fmt.Sprintf("%x", value)).Scan(&same, &theirs))
		if got, err := parseMap(theirs); !same || err != nil || formatMap(got) != formatMap(want) {
			t.Fatalf("DuckDB took %s for %s, and that gave %q, %v", formatMap(want), theirs, got, err)
		}
	})
}
