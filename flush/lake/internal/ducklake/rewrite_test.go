package ducklake

import (
	"errors"
	"slices"
	"testing"
)

func TestARewriteChangesEverySnapshotAndKeepsTheStatisticsTrue(t *testing.T) {
	l := open(t, t.TempDir())
	rows := numbered(1, 6)
	put(t, l, rows[:2], false)
	put(t, l, rows[2:4], false)
	put(t, l, rows[4:], true)
	rename := func(row Row) (Row, error) {
		row[2] = "changed"
		return row, nil
	}
	for _, edit := range []Edit{
		{Column: "seq", Keys: Keys{int64(3): true, int64(4): true, int64(5): true}},
		{Column: "seq", Keys: Keys{int64(1): true}, Change: rename},
	} {
		r := l.BeginRewrite(map[string]Edit{"events": edit})
		must(t, errors.Join(r.Prepare(background), r.Commit(background, nil, nil)))
	}
	rows[0][2] = "changed"
	latest, err := l.Resolve(Latest)
	must(t, err)
	wantRows(t, l, latest, []Row{rows[0], rows[1], rows[5]})
	wantRows(t, l, latest-4, rows[:2]) // before the last put, the flush and the two rewrites
	got := query(t, l, `SELECT record_count, next_row_id, file_size_bytes = (SELECT sum(file_size_bytes) FROM ducklake_data_file), min_value
		FROM ducklake_table_stats, ducklake_table_column_stats WHERE column_id = 3`)
	if !slices.Equal(got, []string{`[]interface {}{3, 6, 1, "changed"}`}) {
		t.Errorf("the statistics are %v", got)
	}
}

func TestARewriteThatAMergeHasOvertakenIsPreparedAgain(t *testing.T) {
	l := open(t, t.TempDir())
	rows := numbered(1, 2)
	put(t, l, rows[:1], false)
	put(t, l, rows[1:], false)
	r := l.BeginRewrite(map[string]Edit{"events": {Column: "seq", Keys: Keys{int64(1): true}}})
	must(t, r.Prepare(background))
	counted(t, 2)(l.Merge(background, targetFileBytes))
	if err := r.Commit(background, nil, nil); !errors.Is(err, ErrMerged) {
		t.Fatal(err)
	}
	must(t, errors.Join(r.Prepare(background), r.Commit(background, nil, nil)))
	wantRows(t, l, Latest, rows[1:])
}
