package ring

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func open(t testing.TB, path string, options Options) *Ring {
	t.Helper()
	r, err := Open(path, options)
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	return r
}

func fresh(t testing.TB, options Options) *Ring {
	t.Helper()
	return open(t, filepath.Join(t.TempDir(), "ring"), options)
}

type fataler interface {
	Helper()
	Fatal(...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErr(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func add(t fataler, r *Ring, payloads ...string) {
	t.Helper()
	for _, p := range payloads {
		_, err := r.Append([]byte(p))
		must(t, err)
	}
}

func readAll(t fataler, r *Ring) (frames []Frame) {
	t.Helper()
	for rd := r.NewReader(0); ; {
		f, err := rd.Next()
		if errors.Is(err, io.EOF) {
			return frames
		}
		must(t, err)
		f.Payload = bytes.Clone(f.Payload)
		frames = append(frames, f)
	}
}

func texts(frames []Frame) (out []string) {
	for _, f := range frames {
		out = append(out, string(f.Payload))
	}
	return out
}

// reboot writes image as the ring that a machine finds after a restart.
func reboot(t fataler, path string, image []byte) {
	t.Helper()
	image = bytes.Clone(image)
	stateAt(image).bootID.Store(1)
	must(t, os.WriteFile(path, image, 0o600))
}
