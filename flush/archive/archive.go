package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

var (
	// ErrDamaged reports stored bytes that fail their checksum.
	ErrDamaged = errors.New("damaged")
	// ErrMissing reports frames that no segment holds.
	ErrMissing = errors.New("missing from the archive")
	// ErrVersion reports a format that only a later release can read.
	ErrVersion = errors.New("segment has a newer format; upgrade Reel")
)

const (
	segmentSuffix = ".avro"
	indexSuffix   = ".idx"
	summarySuffix = ".sum"
	// packedSuffix names an empty file, which says that a sealed segment has too little left to repack.
	packedSuffix = ".packed"
	seqDigits    = 20
)

// Archive says where one log is kept.
type Archive struct {
	// Dir holds the segments.
	Dir string
	// IndexDir holds the index.
	IndexDir string
	// Log is the log's id, such as that of its ring. Each segment records it, and a
	// writer refuses to go on with another log's.
	Log string
	// First is the log's first frame. Zero means 1.
	First uint64
}

// place is a segment's file, and the frames that count as its own.
type place struct {
	name  string // without the suffix
	first uint64
	// until is the first frame of the next segment, or 0 for the newest. Whole
	// blocks behind a tear are repeated there, and do not count here.
	until uint64
}

func (a Archive) segmentPath(p place) string { return filepath.Join(a.Dir, p.name+segmentSuffix) }

func (a Archive) indexPath(p place, suffix string) string {
	return filepath.Join(a.IndexDir, p.name+suffix)
}

// newPlace names a segment. An attempt above 0 is for when an earlier segment
// with the same first frame has no good block.
func newPlace(first uint64, attempt int) place {
	name := fmt.Sprintf("%0*d", seqDigits, first)
	if attempt > 0 {
		name += fmt.Sprintf("_%03d", attempt)
	}
	return place{name: name, first: first}
}

// list returns the files in dir that have the suffix, in the order of the log.
func list(dir, suffix string) ([]place, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var places []place
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), suffix)
		digits, _, _ := strings.Cut(name, "_")
		first, err := strconv.ParseUint(digits, 10, 63)
		if !ok || err != nil || len(digits) != seqDigits {
			continue
		}
		if len(places) > 0 {
			places[len(places)-1].until = first
		}
		places = append(places, place{name: name, first: first})
	}
	return places, nil
}

func frameRange(first, last uint64) string {
	if first == last {
		return fmt.Sprintf("frame %d", first)
	}
	return fmt.Sprintf("frames %d to %d", first, last)
}
