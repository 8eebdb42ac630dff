package archive

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"testing"

	"pgregory.net/rapid"
)

// readAnything reads content as a segment in every way there is, with no index.
func readAnything(t testing.TB, content []byte) {
	a := scratch(t)
	must(t, errors.Join(os.Mkdir(a.Dir, 0o700), os.WriteFile(a.segmentPath(newPlace(1, 0)), content, 0o600)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var last uint64
	for e, err := range a.Events(Filter{}) {
		if err == nil && e.Seq <= last {
			t.Fatalf("frame %d came after %d", e.Seq, last)
		}
		last = max(last, e.Seq)
	}
	_, _ = a.Verify(4)
	_, _ = a.NewReader().Read(3)
	_, _, _ = Unpack(content)
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > 64<<20 {
		t.Fatalf("%d bytes made a reader allocate %d", len(content), after.TotalAlloc-before.TotalAlloc)
	}
}

func golden(t testing.TB) []byte {
	content, err := os.ReadFile("testdata/v1/00000000000000000001.avro")
	must(t, err)
	return content
}

func FuzzSegment(f *testing.F) {
	whole := golden(f)
	h, length, _ := parseHeader(whole)
	f.Add(whole)
	f.Add([]byte("Obj\x01\xfe\xff\xff\xff\xff\xff\xff\xff\x7f\xfe\xff\xff\xff\x7f"))
	f.Add(append(bytes.Clone(whole[:length]), "\x02\xfe\xff\xff\x7f"...))
	// A zstd frame of 12 bytes that says it holds 256 MiB.
	f.Add(append(append(bytes.Clone(whole[:length]), "\x02\x18\x28\xb5\x2f\xfd\xa0\x00\x00\x00\x10\x01\x00\x00"...), h.marker[:]...))
	f.Fuzz(func(t *testing.T, content []byte) { readAnything(t, content) })
}

func TestAnyDamageToASegmentIsSurvived(t *testing.T) {
	whole := golden(t)
	rapid.Check(t, func(r *rapid.T) {
		content := bytes.Clone(whole)
		copy(content[rapid.IntRange(0, len(content)).Draw(r, "offset"):], rapid.SliceOf(rapid.Byte()).Draw(r, "noise"))
		readAnything(t, content[:rapid.IntRange(0, len(content)).Draw(r, "size")])
	})
}
