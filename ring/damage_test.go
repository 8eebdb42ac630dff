package ring

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

func TestAFlippedByteLosesOneFrame(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	add(t, r, "12345678", "the damaged one.", "after")
	for at := frameBytes(8); at < frameBytes(8)+frameBytes(16); at++ {
		r.area.bytes[at] ^= 0x10
		var got []string
		for rd := r.NewReader(0); ; {
			f, err := rd.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			var damage *DamageError
			if errors.As(err, &damage) && damage.First == 2 && damage.Lost == 1 && len(damage.Bytes) == 48 {
				f.Payload = []byte("lost")
			}
			got = append(got, string(f.Payload))
		}
		if !slices.Equal(got, []string{"12345678", "lost", "after"}) {
			t.Fatalf("byte %d: got %q", at, got)
		}
		if good, err := r.Verify(); good != 2 || err == nil {
			t.Fatalf("byte %d: verify gave %d, %v", at, good, err)
		}
		if f, err := r.NewReader(3).Next(); err != nil || string(f.Payload) != "after" {
			t.Fatalf("byte %d: seeking past the damage gave %v", at, err)
		}
		r.area.bytes[at] ^= 0x10
	}
}

func TestAnEarlierLapCannotPassAsNew(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	add(t, r, "x")
	if _, ok := r.area.headerAt(4096, position{offset: 8192, seq: 9}); ok {
		t.Fatal("a frame is valid one lap later")
	}
}

func TestADamagedHeaderIsNeverAFreshStart(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	add(t, r, "x")
	clean := bytes.Clone(r.mapping)
	path := filepath.Join(t.TempDir(), "ring")
	tail, head := stateOffset+16, stateOffset+64
	for _, at := range []int{0, 8, 17, 30, 47, tail, tail + 1, tail + 8, head + 2} {
		image := bytes.Clone(clean)
		image[at] ^= 0x10
		must(t, os.WriteFile(path, image, 0o600))
		_, err := Open(path, Options{})
		wantErr(t, err, ErrHeader)
		if now, _ := os.ReadFile(path); !bytes.Equal(now, image) {
			t.Fatalf("byte %d: the file changed", at)
		}
	}
	r.mapping[spareOffset+30] ^= 1
	_, err := r.Verify()
	wantErr(t, err, ErrHeader)
}

func TestNewerVersionIsRefused(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	r.mapping[8]++
	binary.LittleEndian.PutUint64(r.mapping[40:], xxhash.Sum64(r.mapping[:40]))
	_, err := Open(r.Path(), Options{})
	wantErr(t, err, ErrVersion)
}

func TestStateLayout(t *testing.T) {
	var s state
	got := []uintptr{
		unsafe.Offsetof(s.epoch), unsafe.Offsetof(s.tail), unsafe.Offsetof(s.head), unsafe.Offsetof(s.synced),
		unsafe.Offsetof(s.floor), unsafe.Offsetof(s.syncLock), unsafe.Offsetof(s.bootID), unsafe.Offsetof(s.kept), unsafe.Sizeof(s),
	}
	if want := []uintptr{8, 16, 64, 128, 192, 256, 280, 512, stateBytes}; !slices.Equal(got, want) {
		t.Fatalf("offsets %v, want %v", got, want)
	}
}

var update = flag.Bool("update", false, "write the golden file of the current format version")

func TestGoldenV1(t *testing.T) {
	const golden = "testdata/v1.ring"
	wrapped := string(bytes.Repeat([]byte("wraps "), 300))
	if *update {
		r := fresh(t, Options{SizeBytes: 4096})
		add(t, r, string(make([]byte, 3000)))
		must(t, r.Release(1))
		add(t, r, wrapped)
		must(t, r.Sync())
		_, err := r.AppendBatch([][]byte{[]byte("call"), {}, []byte("result")})
		must(t, err)
		reboot(t, golden, r.mapping)
	}
	image, err := os.ReadFile(golden)
	must(t, err)
	path := filepath.Join(t.TempDir(), "ring")
	reboot(t, path, image)
	want := []Frame{{2, []byte(wrapped), false}, {3, []byte("call"), true}, {4, nil, true}, {5, []byte("result"), false}}
	if got := readAll(t, open(t, path, Options{})); !slices.EqualFunc(got, want, sameFrame) {
		t.Fatalf("got %v", got)
	}
}

func TestAnOlderCopyWrittenInPlaceIsNoticed(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	older := bytes.Clone(r.mapping)
	add(t, r, "one")
	must(t, errors.Join(r.Release(1), r.Check()))
	copy(r.mapping, older)
	add(t, open(t, r.Path(), Options{}), "new one", "new two")
	wantErr(t, r.Check(), ErrReplaced)
}
