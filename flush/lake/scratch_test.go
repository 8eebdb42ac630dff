package lake

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/reel/reel/flush/lake/internal/ducklake"
)

func TestAScratchLakeLeavesItsSourceAlone(t *testing.T) {
	source := Sink{Lake: Lake(t.TempDir()), Log: "log"}
	must(t, source.Write(t.Context(), blank(t, 1, 1)))
	_, err := source.Lake.Compact(t.Context())
	must(t, err)

	scratch, err := source.Lake.NewScratch(t.Context())
	must(t, err)
	copied := Sink{Lake: scratch.Lake, Log: "log"}
	must(t, copied.Write(t.Context(), blank(t, 2, 2)))
	_, err = scratch.Lake.Compact(t.Context())
	must(t, err)
	wantSeqs(t, copied, 2, "[1 2]")
	must(t, scratch.Lake.Reset(t.Context()))
	must(t, scratch.Close())

	wantSeqs(t, source, 1, "[1]")
	_, err = os.Stat(string(scratch.Lake))
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the scratch lake is still there: %v", err)
	}
}

func TestAScratchLakeHasTheCommitsInTheWriteAheadLog(t *testing.T) {
	source := Sink{Lake: Lake(t.TempDir()), Log: "log"}
	// While the catalog is open, SQLite leaves commits in the log.
	must(t, source.Lake.with(t.Context(), func(*ducklake.Lake) error {
		must(t, source.Write(t.Context(), blank(t, 1, 2)))
		scratch, err := source.Lake.NewScratch(t.Context())
		must(t, err)
		wantSeqs(t, Sink{Lake: scratch.Lake, Log: "log"}, 2, "[1 2]")
		return scratch.Close()
	}))
}

func TestAScratchLakeOutlivesTheUpkeepOfItsSource(t *testing.T) {
	source := Sink{Lake: Lake(t.TempDir()), Log: "log"}
	writeFile := func(seq uint64) {
		must(t, source.Write(t.Context(), blank(t, seq, seq)))
		_, err := source.Lake.Compact(t.Context())
		must(t, err)
	}
	writeFile(1)
	scratch, err := source.Lake.NewScratch(t.Context())
	must(t, err)
	defer scratch.Close()

	writeFile(2) // which merges the first file away
	snapshots, err := source.Lake.Snapshots(t.Context())
	must(t, err)
	_, err = source.Lake.Expire(t.Context(), snapshots[len(snapshots)-1].Time)
	must(t, err)
	wantSeqs(t, Sink{Lake: scratch.Lake, Log: "log"}, 1, "[1]")
}
