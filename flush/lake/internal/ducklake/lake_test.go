package ducklake

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var awkwardText = rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\x00 ,='\"\\{}NULL"))), rapid.Just(strings.Repeat("z", 300)))

func nullable[T any](g *rapid.Generator[T]) *rapid.Generator[any] {
	return rapid.OneOf(g.AsAny(), g.AsAny(), rapid.Map(rapid.Just(0), func(int) any { return nil }))
}

func drawRow(t *rapid.T, seq int) Row {
	times := rapid.Map(rapid.Int64Range(-62135596800e6, 253402300799e6), func(micros int64) time.Time { return time.UnixMicro(micros).UTC() })
	return Row{
		int64(seq), nullable(times).Draw(t, "ts"), nullable(awkwardText).Draw(t, "scope"), nullable(rapid.Bool()).Draw(t, "alarm"),
		nullable(rapid.MapOfN(awkwardText, awkwardText, 0, 3)).Draw(t, "detail"), nullable(rapid.SliceOf(rapid.Byte())).Draw(t, "payload"),
	}
}

// wantTrueStatistics checks whatever the catalog says of the table against its rows.
func wantTrueStatistics(t *rapid.T, l *Lake, rows []Row) {
	for i, c := range events.Tables[0].columns()[:4] {
		var texts []string
		for _, row := range rows {
			if row[i] != nil {
				texts = append(texts, formatBound(row[i]).String)
			}
		}
		slices.Sort(texts)
		if c.Type == Int64 {
			texts = []string{"0", fmt.Sprint(len(rows) - 1)}
		} else if len(texts) == 0 {
			texts = []string{"none"}
		}
		hasNull := slices.ContainsFunc(rows, func(row Row) bool { return row[i] == nil })
		want := fmt.Sprintf("%#v", []any{fmt.Sprint(hasNull), texts[0], texts[len(texts)-1]})
		got := query(t, l, fmt.Sprint(`SELECT iif(contains_null, 'true', 'false'), coalesce(min_value, 'none'), coalesce(max_value, 'none')
			FROM ducklake_table_column_stats WHERE column_id = `, c.id))
		if mayLack := c.Type == Varchar || len(rows) == 0; !slices.Equal(got, []string{want}) && (len(got) > 0 || !mayLack) {
			t.Fatalf("%s has the statistics %v, want %v", c.Name, got, want)
		}
	}
}

func TestUpkeepChangesNoSnapshot(t *testing.T) {
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir := filepath.Join(scratch, "a ?b#c%41")
		defer os.RemoveAll(dir)
		l, err := Open(background, dir, events)
		must(t, err)
		defer l.Close()
		var rows []Row
		rowsAt := map[int64]int{}
		for _, action := range rapid.SliceOfN(rapid.IntRange(0, 5), 1, 8).Draw(t, "actions") {
			before := len(rows)
			switch action {
			case 0, 1, 2:
				for range rapid.IntRange(1, 3).Draw(t, "rows") {
					rows = append(rows, drawRow(t, len(rows)))
				}
				put(t, l, rows[before:], action != 0)
			case 3:
				_, err = l.FlushInlined(background)
			case 4:
				_, err = l.Merge(background, targetFileBytes)
			case 5:
				_, err = l.Cleanup(background)
			}
			must(t, err)
			snapshots, err := l.Snapshots()
			must(t, err)
			rowsAt[snapshots[len(snapshots)-1].ID] = len(rows)
		}
		for id, n := range rowsAt {
			wantRows(t, l, id, rows[:n])
		}
		wantTrueStatistics(t, l, rows)
	})
}

func TestMapTextRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(awkwardText, awkwardText).Draw(t, "map")
		if got, err := parseMap(formatMap(want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gave %q, %v", formatMap(want), got, err)
		}
	})
}

func TestAppendChoosesBySize(t *testing.T) {
	l := open(t, t.TempDir())
	var all []Row
	add := func(payloadBytes, wantFiles, wantInlined int) {
		t.Helper()
		row := numbered(int64(len(all)), int64(len(all)))[0]
		row[2], row[5] = "not \xff UTF-8", make([]byte, payloadBytes)
		must(t, l.Append(t.Context(), map[string][]Row{"events": {row}}, Notes{"last": fmt.Sprint(row[0])}))
		all = append(all, row)
		if c, err := l.Read(Latest); err != nil || len(c[0].Files) != wantFiles || len(c[0].Inlined) != wantInlined {
			t.Fatalf("%d files and %d inlined rows, %v", len(c[0].Files), len(c[0].Inlined), err)
		}
	}
	add(maxInlinedBatchBytes, 1, 0)
	for i := range 10 {
		add(200<<10, 1, i+1)
	}
	add(200<<10, 2, 1)
	wantRows(t, l, Latest, all)
	if note, err := l.Note("last"); note != "11" || all[0][2] != "not \ufffd UTF-8" {
		t.Errorf("the note is %q, %v, and the text %q", note, err, all[0][2])
	}
	if err := l.Append(t.Context(), map[string][]Row{"events": {{1, nil, nil, nil, nil, nil}}}, Notes{"last": "bad"}); err == nil {
		t.Error("took an int for an int64")
	}
}

func TestRefusesWhatItCannotRead(t *testing.T) {
	for statement, want := range map[string]string{
		`UPDATE ducklake_metadata SET value = '1.1' WHERE key = 'version'`:                                   `format "1.1"`,
		`UPDATE ducklake_metadata SET value = 'true' WHERE key = 'encrypted'`:                                "encrypted",
		`UPDATE ducklake_table SET end_snapshot = 5`:                                                         "dropped",
		`UPDATE ducklake_column SET column_type = 'int32' WHERE column_id = 1`:                               "altered",
		`UPDATE ducklake_column SET end_snapshot = 5 WHERE column_id = 3`:                                    "altered",
		`INSERT INTO ducklake_column SELECT 9, 5, NULL, 1, 9, 'x', 'int32', NULL, NULL, 1, NULL, NULL, NULL`: "altered",
		`INSERT INTO ducklake_delete_file (delete_file_id, table_id) VALUES (9, 1)`:                          "deleted",
		`CREATE TABLE ducklake_inlined_delete_1 AS SELECT 1 AS file_id, 2 AS row_id, 5 AS begin_snapshot`:    "deleted",
		`UPDATE ducklake_inlined_data_1_1 SET end_snapshot = 5 WHERE seq = 2`:                                "deleted",
		`UPDATE ducklake_data_file SET mapping_id = 1`:                                                       "added from elsewhere",
		`UPDATE ducklake_table SET path = '../../../'`:                                                       "outside the lake",
	} {
		l := open(t, reference(t, stages[0]))
		_, err := l.db.Exec(statement)
		must(t, err)
		_, readErr := l.Read(Latest)
		_, flushErr := l.FlushInlined(t.Context())
		_, mergeErr := l.Merge(t.Context(), targetFileBytes)
		_, expireErr := l.Expire(time.Now())
		for _, err := range []error{readErr, flushErr, mergeErr, expireErr, l.Append(t.Context(), map[string][]Row{"events": numbered(1, 1)}, nil)} {
			if !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), want) {
				t.Errorf("after %s: %v", statement, err)
			}
		}
	}
}

func TestReportsDamageAndStartsAgain(t *testing.T) {
	for name, harm := range map[string]func(*Lake) error{
		"missing file":  func(l *Lake) error { return os.Remove(dataFiles(l)[0]) },
		"short file":    func(l *Lake) error { return os.Truncate(dataFiles(l)[0], 10) },
		"empty catalog": func(l *Lake) error { return os.Truncate(l.path(catalogName), 0) },
		"not a catalog": func(l *Lake) error {
			return os.WriteFile(l.path(catalogName), []byte(strings.Repeat("x", 9000)), 0o600)
		},
	} {
		l := open(t, t.TempDir())
		put(t, l, numbered(1, 3), false)
		must(t, errors.Join(l.Close(), harm(l)))
		l = open(t, l.dir)
		if _, err := l.Read(Latest); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
		must(t, errors.Join(l.Close(), Destroy(t.Context(), l.dir)))
		wantRows(t, open(t, l.dir), Latest, nil)
	}
}

func TestCleanupSparesWhatIsInUse(t *testing.T) {
	l := open(t, t.TempDir())
	put(t, l, numbered(1, 2), false)
	put(t, l, numbered(3, 4), false)
	reader := open(t, l.dir)
	contents, err := reader.Read(Latest)
	must(t, err)
	writer := open(t, l.dir)
	pending := staged(t, writer, numbered(5, 6), 0)
	for _, name := range []string{filePrefix + "killed.parquet", ".reel-tmp-killed", "ducklake-pending.parquet"} {
		must(t, os.WriteFile(l.path("data/main/events/"+name), nil, 0o600))
	}

	counted(t, 2)(l.Merge(t.Context(), targetFileBytes))
	for _, finish := range []func() error{
		func() error { return errors.Join(reader.present(contents[0].Files), reader.Close()) },
		func() error { return errors.Join(pending.Commit(nil), writer.Close()) },
	} {
		if _, err := l.Cleanup(t.Context()); !errors.Is(err, ErrInUse) {
			t.Fatal(err)
		}
		must(t, finish())
	}
	counted(t, 4)(l.Cleanup(t.Context()))
	wantRows(t, l, Latest, numbered(1, 6))
	if left := dataFiles(l); len(left) != 3 || !strings.Contains(left[0], "ducklake-pending") {
		t.Errorf("left %v", left)
	}
}

func TestExpireRemovesAFileOnlyWithItsLastSnapshot(t *testing.T) {
	l := open(t, t.TempDir())
	for seq := range int64(3) {
		put(t, l, numbered(seq, seq), false)
	}
	_, err := l.db.Exec(`UPDATE ducklake_data_file SET end_snapshot = 5 WHERE begin_snapshot = 3`) // as a DELETE of all its rows does
	must(t, err)
	snapshots, err := l.Snapshots()
	must(t, err)
	counted(t, 4)(l.Expire(snapshots[5].Time.Add(-1))) // the fourth was the latest then
	counted(t, 0)(l.Cleanup(t.Context()))
	wantRows(t, l, 4, numbered(0, 1))
	counted(t, 1)(l.Expire(time.Now().Add(time.Hour)))
	counted(t, 1)(l.Cleanup(t.Context()))
	wantRows(t, l, Latest, numbered(1, 2))
}

func TestManyWritersAndUpkeepAtOnce(t *testing.T) {
	const writers, turns = 3, 8
	dir := t.TempDir()
	turn := func(seq int64) error {
		l, err := Open(t.Context(), dir, events)
		if err != nil {
			return err
		}
		defer l.Close()
		err = l.Append(t.Context(), map[string][]Row{"events": numbered(seq, seq)}, nil)
		_, flushErr := l.FlushInlined(t.Context())
		_, mergeErr := l.Merge(t.Context(), targetFileBytes)
		if _, cleanupErr := l.Cleanup(t.Context()); !errors.Is(cleanupErr, ErrInUse) {
			err = errors.Join(err, cleanupErr)
		}
		return errors.Join(err, flushErr, mergeErr)
	}
	var wg sync.WaitGroup
	for w := range int64(writers) {
		wg.Go(func() {
			for i := range int64(turns) {
				if err := turn(w*turns + i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	wantRows(t, open(t, dir), Latest, numbered(0, writers*turns-1))
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != dir && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}
