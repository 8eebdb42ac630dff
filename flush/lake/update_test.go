package lake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// history returns what each snapshot holds.
func history(t *testing.T, l Lake) map[int64]string {
	snapshots, err := l.Snapshots(t.Context())
	must(t, err)
	held := map[int64]string{}
	for _, s := range snapshots[1:] { // the first has no tables
		held[s.ID] = fmt.Sprint(tablesAt(t, l, s.ID))
	}
	return held
}

// entryRows returns the messages, calls and usage without their ranks, which depend on the batches.
func entryRows(t *testing.T, l Lake) (rows []string) {
	all := tables(t, l)
	for _, table := range []string{messagesTable, callsTable, usageTable, turnsTable} {
		for _, row := range all[table] {
			rows = append(rows, fmt.Sprint(table, row[1:]))
		}
	}
	slices.Sort(rows)
	return rows
}

func setParser(t *testing.T, l Lake, parser int) {
	must(t, l.with(t.Context(), func(opened *ducklake.Lake) error {
		return opened.Append(t.Context(), nil, ducklake.Notes{parserNote: strconv.Itoa(parser)})
	}))
}

// oldLakes returns a lake of the first format, and one of this format from an older parser.
func oldLakes(t *testing.T) []Lake {
	olderParser := copyOfGolden(t, currentVersion.format)
	setParser(t, olderParser, currentVersion.parser-1)
	return []Lake{copyOfGolden(t, 1), olderParser}
}

func TestAnUpdateGivesTheRowsOfANewLakeAndKeepsEverySnapshot(t *testing.T) {
	fresh := Lake(t.TempDir())
	writeSample(t, fresh)
	for _, l := range oldLakes(t) {
		before := history(t, l)
		var progress string
		must(t, l.Update(t.Context(), func(done, total int64) { progress = fmt.Sprint(done, " of ", total) }))
		if got, want := entryRows(t, l), entryRows(t, fresh); !slices.Equal(got, want) || progress != "3 of 3" {
			t.Errorf("after %q, the rows are\n%v\nand not\n%v", progress, got, want)
		}
		_, err := l.Compact(t.Context())
		must(t, err)
		after := history(t, l)
		for id, want := range before {
			if after[id] != want {
				t.Errorf("snapshot %d now has\n%s\nand had\n%s", id, after[id], want)
			}
		}
		must(t, l.Update(t.Context(), func(int64, int64) { t.Error("a second update had work to do") }))
	}
}

func TestAnInterruptedUpdateChangesNothing(t *testing.T) {
	for _, l := range oldLakes(t) {
		before := history(t, l)
		ctx, interrupt := context.WithCancel(t.Context())
		err := l.Update(ctx, func(int64, int64) { interrupt() })
		if !errors.Is(err, context.Canceled) || !maps.Equal(history(t, l), before) {
			t.Errorf("%v, and the lake has %v", err, history(t, l))
		}
		must(t, l.Update(t.Context(), nil))
	}
}

func TestWritersDuringAnUpdateUpdateOnceAndLoseNothing(t *testing.T) {
	l := copyOfGolden(t, 1)
	var wg sync.WaitGroup
	for _, log := range []string{"a", "b", "c"} {
		frames := framesOf(t, 1, transcriptFrame(log, "whole", callLine))
		wg.Go(func() {
			if err := (Sink{Lake: l, Log: log}).Write(t.Context(), frames); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	var updates int
	must(t, catalog(t, l).QueryRow(`SELECT count(*) FROM reel_notes WHERE name GLOB 'replaced/*'`).Scan(&updates))
	if calls := len(tables(t, l)[callsTable]); updates != 1 || calls != 3+3 {
		t.Errorf("%d updates, and %d calls", updates, calls)
	}
}

func TestExpiryRemovesTheReplacedTables(t *testing.T) {
	l := copyOfGolden(t, 1)
	oldFiles, err := filepath.Glob(string(l) + "/data/main/*_rows/*")
	must(t, errors.Join(err, l.Update(t.Context(), nil)))
	want := entryRows(t, l)
	_, err = l.Expire(t.Context(), time.Now())
	must(t, err)
	files, err := filepath.Glob(string(l) + "/data/main/*_rows/*")
	must(t, err)
	keepsOld := slices.ContainsFunc(oldFiles, func(path string) bool { return slices.Contains(files, path) })
	if len(oldFiles) == 0 || keepsOld || !slices.Equal(entryRows(t, l), want) {
		t.Errorf("of %v, the lake has %v", oldFiles, files)
	}
}

func TestALaterParsersLakeIsReadAndNotWritten(t *testing.T) {
	l := copyOfGolden(t, currentVersion.format)
	setParser(t, l, currentVersion.parser+1)
	reading, err := l.Read(t.Context(), Latest)
	must(t, err)
	must(t, reading.Close())
	if err := (Sink{Lake: l, Log: "log"}).Write(t.Context(), blank(t, 6, 6)); !errors.Is(err, ErrVersion) {
		t.Error(err)
	}
}
