package ducklake

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

var stages = []string{"1-inserted", "2-flushed", "3-merged", "4-expired"}

func answers[T any](t *testing.T, path string) (values []T) {
	text, err := os.ReadFile(path)
	must(t, err)
	for line := range strings.Lines(string(text)) {
		var value T
		must(t, json.Unmarshal([]byte(line), &value))
		values = append(values, value)
	}
	return values
}

// recordedRows are the extension's own answer.
func recordedRows(t *testing.T, dir string) (rows []Row) {
	type answer struct {
		Seq     int64
		Micros  int64 `json:"ts_us"`
		Scope   string
		Alarm   bool `json:"alarm_immediate"`
		Detail  map[string]string
		Payload string `json:"payload_hex"`
	}
	for _, a := range answers[answer](t, dir+"/rows.jsonl") {
		payload, err := hex.DecodeString(a.Payload)
		must(t, err)
		rows = append(rows, Row{a.Seq, time.UnixMicro(a.Micros).UTC(), a.Scope, a.Alarm, a.Detail, payload})
	}
	return rows
}

func TestReadsTheReferenceLakes(t *testing.T) {
	rowsAtVersion := []int{0, 0, 0, 3, 23, 25, 25, 45, 45}
	for _, stage := range stages {
		t.Run(stage, func(t *testing.T) {
			dir := reference(t, stage)
			l, rows := open(t, dir), recordedRows(t, dir)
			wantRows(t, l, Latest, rows)
			snapshots, err := l.Snapshots()
			must(t, err)
			recorded := answers[struct {
				ID int64 `json:"snapshot_id"`
			}](t, dir+"/snapshots.jsonl")
			if len(snapshots) != len(recorded) {
				t.Fatalf("snapshots are %v, want %v", snapshots, recorded)
			}
			for _, s := range recorded {
				wantRows(t, l, s.ID, rows[:rowsAtVersion[s.ID]])
			}
			if _, err := l.Read(7); errors.Is(err, ErrNoSnapshot) == (stage == "3-merged") {
				t.Errorf("snapshot 7: %v", err)
			}
		})
	}
}

// replay does what made a stage from the one before.
func replay(t *testing.T, l *Lake, stage string, rows []Row) {
	switch stage {
	case "1-inserted":
		put(t, l, rows[:3], true)
		put(t, l, rows[3:23], false)
		put(t, l, rows[23:25], true)
	case "2-flushed":
		counted(t, 5)(l.FlushInlined(t.Context()))
	case "3-merged":
		put(t, l, rows[25:], false)
		counted(t, 3)(l.Merge(t.Context(), targetFileBytes))
	case "4-expired":
		counted(t, 8)(l.Expire(time.Now().Add(time.Hour)))
		counted(t, 3)(l.Cleanup(t.Context()))
	}
}

// catalogQueries cover the catalog but for what must differ: names, uuids, times and sizes.
// Blobs get no bounds here, and a table's boolean bounds follow the specification, which has 0 and 1.
var catalogQueries = map[string]string{
	"ducklake_metadata":                     `key, scope, iif(key IN ('version', 'encrypted'), value, '') FROM %s`,
	"ducklake_schema":                       `schema_id, begin_snapshot, end_snapshot, schema_name, path, path_is_relative FROM %s`,
	"ducklake_table":                        `table_id, begin_snapshot, end_snapshot, schema_id, table_name, path, path_is_relative FROM %s`,
	"ducklake_view":                         `view_id, begin_snapshot, end_snapshot, schema_id, view_name, dialect, sql, column_aliases FROM %s`,
	"ducklake_snapshot":                     `snapshot_id, schema_version, next_catalog_id, next_file_id FROM %s`,
	"ducklake_table_stats":                  `table_id, record_count, next_row_id FROM %s`,
	"ducklake_files_scheduled_for_deletion": `data_file_id, substr(path, 1, 12), path_is_relative FROM %s`,
	"ducklake_inlined_data_1_1":             `row_id, begin_snapshot, end_snapshot, seq, ts, scope, alarm_immediate, payload FROM %s`,
	"ducklake_data_file": `data_file_id, table_id, begin_snapshot, end_snapshot, file_order, path_is_relative, file_format,
		record_count, row_id_start, partition_id, encryption_key, mapping_id, partial_max FROM %s`,
	"ducklake_file_column_stats": `data_file_id, table_id, column_id, value_count, null_count, contains_nan, extra_stats,
		iif(column_id = 8, '', min_value), iif(column_id = 8, '', max_value) FROM %s`,
	"ducklake_table_column_stats": `table_id, column_id, contains_null, contains_nan, extra_stats,
		replace(min_value, 'false', '0'), replace(max_value, 'true', '1') FROM %s WHERE column_id != 8`,
}

func describeCatalog(t *testing.T, l *Lake) (lines []string) {
	var name string
	var names []string
	must(t, l.view(func(tx *tx) {
		tx.each(`SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'ducklake%'`, nil, []any{&name}, func() { names = append(names, name) })
	}))
	for _, name := range names {
		selection, special := catalogQueries[name]
		if !special {
			selection = "* FROM %s"
		}
		for _, line := range slices.Concat(query(t, l, "SELECT "+fmt.Sprintf(selection, name)), query(t, l, "PRAGMA table_info("+name+")")) {
			lines = append(lines, name+" "+line)
		}
	}
	return lines
}

// describeFiles has each live file's Parquet types and field ids, and each row's id and snapshot.
func describeFiles(t *testing.T, l *Lake) (lines []string) {
	contents, err := l.Read(Latest)
	must(t, err)
	for _, f := range contents[0].Files {
		content, err := os.ReadFile(l.path(f.Path))
		must(t, err)
		opened, err := parquet.OpenFile(strings.NewReader(string(content)), f.SizeBytes)
		must(t, err)
		for _, path := range opened.Schema().Columns() {
			leaf, _ := opened.Schema().Lookup(path...)
			lines = append(lines, fmt.Sprint(f.id, path, leaf.Node.ID(), leaf.Node.Type().Kind(), leaf.MaxDefinitionLevel, leaf.MaxRepetitionLevel))
		}
		for v, err := range l.readFiles(events.Tables[0], []File{f}) {
			must(t, err)
			lines = append(lines, fmt.Sprint("file ", f.id, " row ", v.id, " snapshot ", v.snapshot, " seq ", v.row[0]))
		}
	}
	return append(lines, fmt.Sprint(len(dataFiles(l)), " files"))
}

func wantEquivalent(t *testing.T, ours, theirs *Lake) {
	t.Helper()
	got := slices.Concat(describeCatalog(t, ours), describeFiles(t, ours))
	want := slices.Concat(describeCatalog(t, theirs), describeFiles(t, theirs))
	for _, line := range slices.Concat(got, want) {
		if !slices.Contains(want, line) {
			t.Errorf("only Reel has %s", line)
		} else if !slices.Contains(got, line) {
			t.Errorf("only DuckDB has %s", line)
		}
	}
	if len(got) != len(want) {
		t.Errorf("Reel has %d facts, and DuckDB %d", len(got), len(want))
	}
}

func TestWritesWhatTheExtensionWrites(t *testing.T) {
	ours := open(t, t.TempDir())
	for _, stage := range stages {
		dir := reference(t, stage)
		rows := recordedRows(t, dir)
		replay(t, ours, stage, rows)
		wantRows(t, ours, Latest, rows)
		wantEquivalent(t, ours, open(t, dir))
	}
}

func TestCarriesOnFromTheExtension(t *testing.T) {
	for i, stage := range stages[1:] {
		t.Run(stage, func(t *testing.T) {
			ours, dir := open(t, reference(t, stages[i])), reference(t, stage)
			rows := recordedRows(t, dir)
			replay(t, ours, stage, rows)
			wantEquivalent(t, ours, open(t, dir))

			more := numbered(100, 103)
			put(t, ours, more, true)
			counted(t, len(more))(ours.FlushInlined(t.Context()))
			_, err := ours.Merge(t.Context(), targetFileBytes)
			must(t, err)
			wantRows(t, ours, Latest, slices.Concat(rows, more))
		})
	}
}

func TestFooterSizeIsAsTheExtensionCountsIt(t *testing.T) {
	ours := open(t, t.TempDir())
	put(t, ours, numbered(1, 3), false)
	for _, l := range []*Lake{ours, open(t, reference(t, stages[0]))} {
		var name string
		var footer int
		must(t, l.db.QueryRow(`SELECT path, footer_size FROM ducklake_data_file`).Scan(&name, &footer))
		content, err := os.ReadFile(filepath.Join(l.dir, "data/main/events", name))
		must(t, err)
		if stated := content[len(content)-8:]; int(stated[0])|int(stated[1])<<8 != footer {
			t.Errorf("%s: the catalog says %d, and the file % x", name, footer, stated)
		}
	}
}
