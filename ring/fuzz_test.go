package ring

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// scribble overlays a ring that has wrapped with any bytes, and then opens, reads
// and repairs it. Whatever frames come out must be ones that went in.
func scribble(t fataler, dir string, offset int, noise []byte, rebooted bool) {
	golden, err := os.ReadFile("testdata/v1.ring")
	must(t, err)
	image := bytes.Clone(golden)
	stateAt(image).bootID.Store(bootID())
	copy(image[offset%len(image):], noise)
	if rebooted {
		stateAt(image).bootID.Add(1)
	}
	dir, err = os.MkdirTemp(dir, "")
	must(t, err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "ring")
	must(t, os.WriteFile(path, image, 0o600))
	written := []string{2: strings.Repeat("wraps ", 300), "call", "", "result", "new"}
	for range 2 {
		if r, err := Open(path, Options{LockTimeout: 1}); err == nil {
			rd := r.NewReader(0)
			for steps := 0; !errors.Is(err, io.EOF); steps++ {
				var f Frame
				f, err = rd.Next()
				if steps > 200 || err == nil && !slices.Contains(written[2:], string(f.Payload)) {
					t.Fatal("at step", steps, "got", f)
				}
			}
			_, _ = r.Verify()
			_, _ = r.Append([]byte("new"))
			must(t, r.Close())
		}
		_, _ = Repair(path, path+".kept", ID(golden[24:40]))
	}
}

func FuzzOpenReadRepair(f *testing.F) {
	for _, offset := range []int{0, 16, stateOffset, stateOffset + 16, stateOffset + 64, stateOffset + 128, stateOffset + 192, dataOffset + 760, dataOffset + 3040} {
		f.Add(uint16(offset), []byte("\xff\xff\xff\x7f\xff\xff\xff\x7f"), false)
		f.Add(uint16(offset), make([]byte, 5000), true)
	}
	f.Fuzz(func(t *testing.T, offset uint16, noise []byte, rebooted bool) {
		scribble(t, t.TempDir(), int(offset), noise, rebooted)
	})
}

func TestAnyDamageGivesOnlyFramesThatWereWritten(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		offset := rapid.OneOf(rapid.IntRange(0, 64), rapid.IntRange(stateOffset, stateOffset+300), rapid.IntRange(dataOffset, dataOffset+4095))
		scribble(t, dir, offset.Draw(t, "offset"), rapid.SliceOf(rapid.Byte()).Draw(t, "noise"), rapid.Bool().Draw(t, "rebooted"))
	})
}

// A lock that belonged to the process, and not to the open file, would go with the other descriptor.
func TestClosingAnotherDescriptorKeepsTheLock(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	must(t, r.lock(context.Background(), false))
	must(t, open(t, r.Path(), Options{}).Close())
	_, err := open(t, r.Path(), Options{LockTimeout: 1}).Append(nil)
	wantErr(t, err, ErrStuck)
}

func TestAChildDoesNotKeepItsParentsLock(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	_, out := spawn(t, "hold", fresh(t, Options{SizeBytes: 4096}).Path())
	out.Scan()
	must(t, errors.Join(r.lock(context.Background(), false), r.Close()))
	add(t, open(t, r.Path(), Options{}), "after")
}
