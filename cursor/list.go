package cursor

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/reel/reel/ring"
	"github.com/reel/reel/ring/durable"
)

// Info describes a cursor without opening it.
type Info struct {
	Name    string
	Seq     uint64 // the last frame committed, or 0
	Passive bool
	// Err says what is wrong with the file. Seq is then the last position that
	// can still be read.
	Err error
}

// List returns the ring's cursors in order of name.
func List(r *ring.Ring) ([]Info, error) {
	dir, base := filepath.Split(r.Path())
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var infos []Info
	for _, entry := range entries {
		name, ours := strings.CutPrefix(entry.Name(), base+".")
		name, isCursor := strings.CutSuffix(name, suffix)
		if !ours || !isCursor || !validName(name) || !entry.Type().IsRegular() {
			continue
		}
		s, err := inspect(filepath.Join(dir, entry.Name()))
		if !errors.Is(err, fs.ErrNotExist) {
			infos = append(infos, Info{Name: name, Seq: s.in(r), Passive: s.passive, Err: err})
		}
	}
	return infos, nil
}

func inspect(path string) (s slot, err error) {
	f, _, err := durable.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return slot{}, err
	}
	defer f.Close()
	for range 3 { // a read can overlap the owner's write
		var intact bool
		s, intact, err = readSlots(f)
		if err != nil || intact {
			return s, err
		}
	}
	return s, fmt.Errorf("%s: %w", path, ErrDamaged)
}

// releaseUnheld releases up to the slowest cursor that holds space.
func releaseUnheld(r *ring.Ring) error {
	infos, err := List(r)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // with the folder gone, no cursor holds anything
		return err
	}
	slowest := uint64(math.MaxUint64)
	for _, info := range infos {
		if !info.Passive {
			slowest = min(slowest, info.Seq)
		}
	}
	if slowest == math.MaxUint64 {
		return nil
	}
	return r.Release(slowest)
}
