package cursor

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reel/reel/ring"
)

func TestAReadOnlyRingListsCursorsAndOpensNone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ring")
	writable, err := ring.Open(path, ring.Options{SizeBytes: 4096})
	must(t, err)
	defer writable.Close()
	_, err = writable.Append([]byte("one"))
	must(t, err)
	c, err := Open(writable, "old", Options{})
	must(t, err)
	must(t, c.Commit(1))
	must(t, c.Close())

	r, err := ring.Open(path, ring.Options{ReadOnly: true})
	must(t, err)
	defer r.Close()
	_, err = Open(r, "new", Options{})
	if !errors.Is(err, ring.ErrReadOnly) {
		t.Errorf("opening a cursor gave %v", err)
	}
	infos, err := List(r)
	must(t, err)
	if !slices.Equal(infos, []Info{{Name: "old", Seq: 1}}) {
		t.Errorf("the cursors are %+v", infos)
	}
}
