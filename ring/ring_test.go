package ring

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestBehavesLikeAQueue(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		path := filepath.Join(dir, "ring")
		options := Options{SizeBytes: 4096}
		r, err := Open(path, options)
		must(t, err)
		defer func() { must(t, errors.Join(r.Close(), os.Remove(path))) }()
		var model []Frame
		next, used := uint64(1), uint64(0)
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				var batch [][]byte
				var need uint64
				for _, n := range rapid.SliceOfN(rapid.IntRange(0, 1200), 1, 3).Draw(t, "sizes") {
					batch = append(batch, bytes.Repeat([]byte{byte(next) + byte(len(batch))}, n))
					need += frameBytes(uint64(n))
				}
				first, err := r.AppendBatch(batch)
				if used+need > 4096 {
					if !errors.Is(err, ErrFull) {
						t.Fatalf("got %v with %d used", err, used)
					}
					return
				}
				if err != nil || first != next {
					t.Fatalf("got %d, %v, want %d", first, err, next)
				}
				for i, p := range batch {
					model = append(model, Frame{Seq: next, Payload: p, More: i < len(batch)-1})
					next++
				}
				used += need
			},
			"release": func(t *rapid.T) {
				seq := rapid.Uint64Range(0, next+1).Draw(t, "seq")
				must(t, r.Release(seq))
				for len(model) > 0 && model[0].Seq <= seq {
					used -= frameBytes(uint64(len(model[0].Payload)))
					model = model[1:]
				}
			},
			"reopen": func(t *rapid.T) {
				must(t, r.Close())
				r, err = Open(path, options)
				must(t, err)
			},
			"": func(t *rapid.T) {
				if !slices.EqualFunc(readAll(t, r), model, sameFrame) {
					t.Fatal("ring and model differ")
				}
				for _, want := range model {
					must(t, r.NewReader(want.Seq).View(func(f Frame) error {
						if !sameFrame(f, want) {
							return fmt.Errorf("view of %d differs", want.Seq)
						}
						return nil
					}))
				}
				if s, _ := r.Stats(); s.Last != next-1 || s.First != next-uint64(len(model)) || uint64(s.UsedBytes) != used {
					t.Fatalf("stats %+v", s)
				}
			},
		})
	})
}

func sameFrame(a, b Frame) bool {
	return a.Seq == b.Seq && a.More == b.More && bytes.Equal(a.Payload, b.Payload)
}

func TestAppendAndViewDoNotAllocate(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 1 << 20, WhenFull: Overwrite})
	payload := make([]byte, 1000)
	rd := r.NewReader(1)
	visit := func(Frame) error { return nil }
	if n := testing.AllocsPerRun(5000, func() {
		_, err := r.Append(payload)
		must(t, err)
		must(t, rd.View(visit))
	}); n != 0 {
		t.Fatalf("%v allocations per append", n)
	}
}

func TestViewPointsIntoTheMapping(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	add(t, r, "in place", "released under the reader")
	rd := r.NewReader(1)
	must(t, rd.View(func(f Frame) error {
		if &f.Payload[0] != &r.area.bytes[frameHeaderBytes] {
			t.Error("the payload was copied")
		}
		return nil
	}))
	var lapped *LappedError
	if err := rd.View(func(Frame) error { return r.Release(2) }); !errors.As(err, &lapped) {
		t.Fatalf("got %v", err)
	}
}

func TestLargestFrame(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096, WhenFull: Overwrite})
	largest := strings.Repeat("x", 4096-frameHeaderBytes)
	add(t, r, "shift", largest)
	if got := texts(readAll(t, r)); !slices.Equal(got, []string{largest}) {
		t.Fatalf("got %d frames", len(got))
	}
	_, err := r.Append([]byte(largest + "x"))
	wantErr(t, err, ErrTooLarge)
}

func TestOverwriteNeverShowsChangedBytes(t *testing.T) {
	writer := fresh(t, Options{SizeBytes: 8192, WhenFull: Overwrite})
	rd := open(t, writer.Path(), Options{}).NewReader(1)
	const total = 100_000
	content := func(seq uint64) []byte { return bytes.Repeat([]byte{byte(seq)}, int(seq%700)) }
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() {
		for seq := uint64(1); seq <= total; seq++ {
			if _, err := writer.Append(content(seq)); err != nil {
				t.Error(err)
			}
		}
	})
	for next := uint64(1); next <= total; {
		var lapped *LappedError
		switch err := rd.View(func(f Frame) error {
			if f.Seq != next || !bytes.Equal(f.Payload, content(next)) {
				return fmt.Errorf("frame %d is wrong", next)
			}
			return nil
		}); {
		case err == nil:
			next++
		case errors.As(err, &lapped) && lapped.First == next:
			next += lapped.Missed
		case !errors.Is(err, io.EOF):
			t.Fatal(err)
		}
	}
}

func TestBlockWaitsForRelease(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096, WhenFull: Block})
	big := make([]byte, 3000)
	add(t, r, string(big))
	_, err := open(t, r.Path(), Options{WhenFull: Block, BlockTimeout: time.Millisecond}).Append(big)
	wantErr(t, err, ErrFull)

	done := make(chan error)
	appendBig := func() { _, err := r.Append(big); done <- err }
	go appendBig()
	must(t, open(t, r.Path(), Options{}).Release(1))
	must(t, <-done)

	go appendBig()
	must(t, r.Close())
	wantErr(t, <-done, ErrClosed)
}

func TestWait(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	done := make(chan error)
	go func() { done <- r.Wait(t.Context(), 2) }()
	add(t, open(t, r.Path(), Options{}), "one", "two")
	must(t, <-done)

	ctx, cancel := context.WithCancel(t.Context())
	go func() { done <- r.Wait(ctx, 3) }()
	cancel()
	wantErr(t, <-done, context.Canceled)

	must(t, os.Remove(r.Path()))
	wantErr(t, r.Wait(t.Context(), 3), ErrReplaced)
	wantErr(t, r.Sync(), ErrReplaced)
}

func TestUseAfterClose(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	must(t, r.Close())
	_, err := r.Append(nil)
	wantErr(t, err, ErrClosed)
	_, err = r.NewReader(0).Next()
	wantErr(t, err, ErrClosed)
	wantErr(t, r.Sync(), ErrClosed)
}

func TestTruncationIsAnError(t *testing.T) {
	for _, size := range []int64{0, dataOffset} {
		r := fresh(t, Options{SizeBytes: 4096})
		must(t, os.Truncate(r.Path(), size))
		for range 2 { // the first must not leave the lock held
			_, err := r.Append([]byte("x"))
			wantErr(t, err, ErrTruncated)
		}
		wantErr(t, r.Check(), ErrTruncated)
		_, err := Open(r.Path(), Options{})
		wantErr(t, err, ErrTruncated)
	}
}

func TestCreation(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "ring")
	_, err := Open(path, Options{MustExist: true})
	wantErr(t, err, fs.ErrNotExist)

	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() { add(t, open(t, path, Options{SizeBytes: 1 << 20}), "x") })
	}
	wg.Wait()
	if s, _ := open(t, path, Options{SizeBytes: 4096}).Stats(); s.Last != 20 || s.SizeBytes != 1<<20 {
		t.Errorf("stats %+v", s)
	}
	info, err := os.Stat(path)
	must(t, err)
	if allocated := info.Sys().(*syscall.Stat_t).Blocks * 512; allocated < info.Size() || info.Mode().Perm() != 0o600 {
		t.Errorf("%d of %d bytes allocated, mode %v", allocated, info.Size(), info.Mode())
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

// A quiet writer goes through the file and a busy one through the mapping. Both must leave the same ring.
func TestWritersOfEveryPaceShareARing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ring")
	var handles [2]*Ring
	for i := range handles {
		r, err := Open(path, Options{SizeBytes: 3<<20 + 4096, WhenFull: Overwrite})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		handles[i] = r
	}
	quiet, busy := handles[0], handles[1]
	for round := range 40 {
		for _, r := range append(slices.Repeat(handles[1:], 2*busyBytes/500), quiet, quiet) {
			size := map[*Ring]int{busy: 500 + round, quiet: 1 + round*round*13}[r]
			if _, err := r.Append(bytes.Repeat([]byte{byte(round)}, size)); err != nil {
				t.Fatal(err)
			}
		}
		stats, _ := busy.Stats()
		if good, err := busy.Verify(); err != nil || good != stats.Last+1-stats.First || round > 8 && stats.SizeBytes-stats.UsedBytes > 2*evictSlackBytes {
			t.Fatalf("round %d: %d good frames in %+v, %v", round, good, stats, err)
		}
		if err := quiet.Sync(); err != nil || quiet.pace.busy.Load() || !busy.pace.busy.Load() {
			t.Fatalf("round %d: the paces are wrong, or %v", round, err)
		}
	}
	for range 2 { // a busy writer that slows down goes back to the file
		if _, err := busy.Append(nil); errors.Join(err, busy.Sync()) != nil {
			t.Fatal(err)
		}
	}
	if busy.pace.busy.Load() {
		t.Error("a writer stays busy with one append for each sync")
	}
}
