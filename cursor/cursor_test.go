package cursor

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/reel/reel/ring"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ringWith(t *testing.T, path string, frames int) *ring.Ring {
	r, err := ring.Open(path, ring.Options{SizeBytes: 4096})
	must(t, err)
	t.Cleanup(func() { r.Close() })
	for range frames {
		_, err := r.Append([]byte("x"))
		must(t, err)
	}
	return r
}

func open(t *testing.T, r *ring.Ring, name string, options Options) *Cursor {
	c, err := Open(r, name, options)
	must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func wantFirst(t *testing.T, r *ring.Ring, want uint64) {
	t.Helper()
	if s, _ := r.Stats(); s.First != want {
		t.Fatalf("the oldest frame is %d, want %d", s.First, want)
	}
}

func TestTheSlowestHolderDecidesWhatIsReleased(t *testing.T) {
	r := ringWith(t, filepath.Join(t.TempDir(), "ring"), 9)
	fast, slow, passive := open(t, r, "fast", Options{}), open(t, r, "slow", Options{}), open(t, r, "view", Options{Passive: true})
	must(t, errors.Join(passive.Commit(1), fast.Commit(8)))
	wantFirst(t, r, 1)
	must(t, slow.Commit(3))
	wantFirst(t, r, 4)
	if lag, _ := slow.Lag(); lag != 6 {
		t.Errorf("lag %d", lag)
	}
	must(t, slow.Remove())
	wantFirst(t, r, 9)
	var lapped *ring.LappedError
	must(t, passive.Close())
	if _, err := open(t, r, "view", Options{Passive: true}).Next(t.Context()); !errors.As(err, &lapped) || lapped.Missed != 7 {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsReleasedUnlessThePositionWasWritten(t *testing.T) {
	r := ringWith(t, filepath.Join(t.TempDir(), "ring"), 3)
	c := open(t, r, "c", Options{})
	must(t, c.file.Close())
	if c.Commit(2) == nil || c.Seq() != 0 {
		t.Fatal("a commit that could not be written succeeded")
	}
	wantFirst(t, r, 1)
}

func TestAPositionIsNeverAheadOfItsData(t *testing.T) {
	r := ringWith(t, filepath.Join(t.TempDir(), "ring"), 3)
	c := open(t, r, "c", Options{Passive: true})
	must(t, c.Commit(2))
	if s, _ := r.Stats(); s.Synced < 2 {
		t.Errorf("synced to %d", s.Synced)
	}
	if c.Commit(4) == nil {
		t.Error("committed past the tail")
	}
}

func TestNextWaits(t *testing.T) {
	r := ringWith(t, filepath.Join(t.TempDir(), "ring"), 0)
	c := open(t, r, "c", Options{})
	go ringWith(t, r.Path(), 1)
	if f, err := c.Next(t.Context()); err != nil || f.Seq != 1 {
		t.Fatal(f, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := c.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestATornSlotLeavesThePositionBefore(t *testing.T) {
	r := ringWith(t, filepath.Join(t.TempDir(), "ring"), 3)
	c := open(t, r, "c", Options{Passive: true})
	must(t, errors.Join(c.Commit(1), c.Commit(3)))
	_, err := c.file.WriteAt([]byte{0xff}, c.slot.offset()+41)
	must(t, errors.Join(err, c.Close()))
	if infos, _ := List(r); infos[0].Seq != 1 || !errors.Is(infos[0].Err, ErrDamaged) {
		t.Fatalf("listed as %+v", infos)
	}
	seq := open(t, r, "c", Options{Passive: true}).Seq()
	if infos, _ := List(r); seq != 1 || infos[0].Err != nil {
		t.Fatalf("reopened at %d, listed as %+v", seq, infos)
	}
}

func TestACursorOfAnEarlierRingStartsOver(t *testing.T) {
	r := ringWith(t, filepath.Join(t.TempDir(), "ring"), 3)
	c := open(t, r, "c", Options{})
	must(t, errors.Join(c.Commit(2), c.Close(), os.Remove(r.Path())))
	if f, err := open(t, ringWith(t, r.Path(), 5), "c", Options{}).Next(t.Context()); err != nil || f.Seq != 1 {
		t.Fatal(f, err)
	}
}

func TestRefusals(t *testing.T) {
	r := ringWith(t, filepath.Join(t.TempDir(), "ring"), 0)
	open(t, r, "c", Options{})
	if _, err := Open(r, "c", Options{}); !errors.Is(err, ErrBusy) {
		t.Errorf("second open: %v", err)
	}
	for _, name := range []string{"", "a/../b", "a.b", "a b"} {
		if _, err := Open(r, name, Options{}); err == nil {
			t.Errorf("opened %q", name)
		}
	}
}

var update = flag.Bool("update", false, "write the golden file of the current format version")

func TestGoldenV1(t *testing.T) {
	const golden = "testdata/v1.cursor"
	want := slot{passive: true, count: 6, log: ring.ID{1, 2, 3}, seq: 1234}
	if *update {
		must(t, os.WriteFile(golden, want.encodeFile(), 0o600))
	}
	if got, err := inspect(golden); err != nil || got != want {
		t.Fatal(got, err)
	}
}

func TestACursorThatNeverCommittedIsToldWhenLapped(t *testing.T) {
	r := ringWith(t, filepath.Join(t.TempDir(), "ring"), 0)
	c := open(t, r, "c", Options{Passive: true})
	must(t, ringWith(t, r.Path(), 5).Release(4))
	var lapped *ring.LappedError
	if _, err := c.Next(t.Context()); !errors.As(err, &lapped) || lapped.Missed != 4 {
		t.Fatal(err)
	}
}
