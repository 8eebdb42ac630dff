package ring

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func wantTexts(t *testing.T, r *Ring, want ...string) {
	t.Helper()
	got := texts(readAll(t, r))
	if !slices.Equal(got, want) {
		t.Fatalf("the ring holds %q, want %q", got, want)
	}
}

// wantOnlyFile fails unless the file has that content and is alone in its folder.
func wantOnlyFile(t *testing.T, path string, want []byte) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	if !bytes.Equal(got, want) {
		t.Error("the file has changed")
	}
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

// tornRing returns a ring from before a reboot. It has "synced" and "whole", and
// then a frame that the power cut tore, which the receipt covers.
func tornRing(t *testing.T) (path string, receipt Receipt) {
	r := fresh(t, Options{SizeBytes: 4096})
	add(t, r, "synced")
	must(t, r.Sync())
	add(t, r, "whole", "torn by the power cut")
	receipt, err := r.Receipt()
	must(t, err)
	image := bytes.Clone(r.mapping)
	image[bytes.Index(image, []byte("torn"))] = 0
	path = filepath.Join(t.TempDir(), "ring")
	reboot(t, path, image)
	return path, receipt
}

func TestReadOnlyRefusesEveryChange(t *testing.T) {
	writer := fresh(t, Options{SizeBytes: 4096})
	add(t, writer, "one")
	before := bytes.Clone(writer.mapping)

	r := open(t, writer.Path(), Options{ReadOnly: true, WhenFull: Overwrite})
	_, err := r.Append([]byte("two"))
	wantErr(t, err, ErrReadOnly)
	wantErr(t, r.Sync(), ErrReadOnly)
	wantErr(t, r.Release(1), ErrReadOnly)
	wantTexts(t, r, "one")
	must(t, r.Close())
	wantOnlyFile(t, writer.Path(), before)
}

func TestReadOnlyCreatesNoRing(t *testing.T) {
	_, err := Open(filepath.Join(t.TempDir(), "ring"), Options{ReadOnly: true})
	wantErr(t, err, fs.ErrNotExist)
}

func TestReadOnlyRecoversInMemory(t *testing.T) {
	path, receipt := tornRing(t)
	before, err := os.ReadFile(path)
	must(t, err)

	r := open(t, path, Options{ReadOnly: true})
	wantTexts(t, r, "synced", "whole")
	must(t, r.Check())
	_, err = r.Verify()
	must(t, err)
	if r.Honors(receipt) {
		t.Error("a receipt for the torn frame is honored")
	}
	inMemory, err := r.Stats()
	must(t, err)
	must(t, r.Close())
	_, err = r.Stats()
	wantErr(t, err, ErrClosed)
	wantOnlyFile(t, path, before)

	onDisk, err := open(t, path, Options{}).Stats()
	must(t, err)
	if inMemory != onDisk {
		t.Errorf("the recovery gave %+v in memory, and %+v on disk", inMemory, onDisk)
	}
}

func TestReadOnlyIgnoresTheLock(t *testing.T) {
	writer := fresh(t, Options{SizeBytes: 4096})
	add(t, writer, "one")
	must(t, writer.lock(context.Background(), false))
	rebooted := filepath.Join(t.TempDir(), "ring")
	reboot(t, rebooted, writer.mapping)

	wantTexts(t, open(t, writer.Path(), Options{ReadOnly: true}), "one")
	wantTexts(t, open(t, rebooted, Options{ReadOnly: true}), "one")
	must(t, writer.Close()) // as if it had died with the lock
	wantTexts(t, open(t, writer.Path(), Options{ReadOnly: true}), "one")
}

func TestReadOnlyFollowsALiveWriter(t *testing.T) {
	writer := fresh(t, Options{SizeBytes: 4096})
	r := open(t, writer.Path(), Options{ReadOnly: true})
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	wantErr(t, r.Wait(canceled, 1), context.Canceled)

	waited := make(chan error)
	go func() { waited <- r.Wait(t.Context(), 1) }()
	add(t, writer, "one")
	must(t, <-waited)
	wantTexts(t, r, "one")
}

func TestReadOnlyWaitEndsWhenAWriterTakesOver(t *testing.T) {
	path, _ := tornRing(t)
	r := open(t, path, Options{ReadOnly: true})
	add(t, open(t, path, Options{}), "new")
	wantErr(t, r.Wait(t.Context(), 3), ErrReplaced)
	wantTexts(t, r, "synced", "whole")
}
