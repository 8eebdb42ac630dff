package importer

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

// This is how macOS follows.
func TestPollingSeesNewAndGrownFiles(t *testing.T) {
	dir, sp := t.TempDir(), spool.Spool(t.TempDir())
	open := func(context.Context) (Target, error) {
		r, err := sp.OpenRing(ring.Options{SizeBytes: 64 << 10})
		return Target{Writer: &spool.Writer{Spool: sp, Ring: r}, Followed: []string{dir}}, err
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	watched, err := open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer watched.Ring.Close()
	write("a.jsonl", "{}\n")
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	wg.Go(func() { follow(ctx, []string{dir}, open, func(err error) { t.Error(err) }, true) })
	patient, cancel := context.WithTimeout(ctx, sweepInterval/10)
	defer cancel()
	if err := watched.Ring.Wait(patient, 1); err != nil {
		t.Fatal("the first file was not captured:", err)
	}
	write("a.jsonl", "{}\n{}\n")
	write("b.jsonl", "{}\n")
	if err := watched.Ring.Wait(patient, 3); err != nil {
		t.Fatal("the changes were not captured:", err)
	}
}
