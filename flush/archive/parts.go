package archive

import (
	"cmp"
	"encoding/binary"
	"os"
	"slices"
)

// maxMissingFrames bounds a part that has no file and no index, so that the segment made for it is of a usual size.
const maxMissingFrames = 1 << 16

// MaxGapFrames is the longest run of missing frames that is cut into parts. A
// longer one, as only a forged ring claims, is one part that cannot be replaced.
const MaxGapFrames = 1 << 26

// Part is a run of a log's frames: those of one segment, or of one that should be there.
type Part struct {
	Range
	// Name is the file's, without its suffix.
	Name      string
	SizeBytes int64
	// Tombstones counts its events in scope "reel".
	Tombstones int64
	// Missing is true if there is no file. Indexed is true if the index shows that there was one.
	Missing, Indexed bool
}

// Parts lists the log from its first frame to its end, from headers and indexes.
// Through is a frame that the log is known to reach, or 0.
func (a Archive) Parts(through uint64) ([]Part, error) {
	var parts []Part
	next := max(a.First, 1)
	err := a.walk(0, func(s *segment) (bool, error) {
		whole, err := a.whole(s)
		if err != nil {
			return false, err
		}
		parts = append(parts, a.missing(next, s.first-1)...)
		owed := cmp.Or(s.until, through+1) - 1
		last := whole.last()
		if whole.Count == 0 || s.until != 0 && last > owed {
			last = owed
		}
		if last >= s.first {
			parts = append(parts, Part{Range: Range{First: s.first, Last: last}, Name: s.name, SizeBytes: s.sizeBytes, Tombstones: whole.Summary.Lost})
		}
		next = max(next, s.first, last+1)
		return true, nil
	})
	return append(parts, a.missing(next, through)...), err
}

// missing cuts a gap into parts, at the ends of the segments that the index remembers.
func (a Archive) missing(first, last uint64) []Part {
	var parts []Part
	for first <= last {
		p := Part{Range: Range{First: first, Last: last}, Name: newPlace(first, 0).name, Missing: true}
		remembered := a.remembered(newPlace(first, 0))
		switch {
		case len(remembered) > 0:
			p.Last = min(last, remembered[len(remembered)-1].last())
			p.Indexed = true
		case last-first < MaxGapFrames:
			p.Last = min(last, first+maxMissingFrames-1, a.nextIndexed(first)-1)
		}
		parts = append(parts, p)
		first = p.Last + 1
	}
	return parts
}

// nextIndexed returns the first frame of the next segment that has an index, or a number past all frames.
func (a Archive) nextIndexed(after uint64) uint64 {
	places, _ := list(a.IndexDir, indexSuffix) // it is a cache
	for _, p := range places {
		if p.first > after {
			return p.first
		}
	}
	return 1 << 63
}

// End returns the last frame that the segments have, or that the index remembers of a newest one that is gone.
func (a Archive) End() (uint64, error) {
	last, err := a.Last()
	places, _ := list(a.IndexDir, indexSuffix) // it is a cache
	if len(places) == 0 || places[len(places)-1].first <= last {
		return last, err
	}
	remembered := a.remembered(places[len(places)-1])
	if len(remembered) == 0 {
		return last, err
	}
	return remembered[len(remembered)-1].last(), err
}

// remembered returns what the index says of a segment that is gone or destroyed. The
// checksums need that segment's marker, so the records count only while they follow each other.
func (a Archive) remembered(p place) []entry {
	b, _ := os.ReadFile(a.indexPath(p, indexSuffix)) // it is a cache
	var entries []entry
	for next := p.first; len(b) >= recordHeaderBytes; {
		end := recordHeaderBytes + int(binary.LittleEndian.Uint32(b))
		if end > len(b) {
			break
		}
		var e entry
		_, err := entrySchema().Decode(b[recordHeaderBytes:end], &e)
		if err != nil || e.First != next || e.Count == 0 || e.Count > blockBytes {
			break
		}
		entries = append(entries, e)
		next = e.last() + 1
		b = b[end:]
	}
	return entries
}

// open opens the segment of a part that has one.
func (a Archive) open(part Part) (*segment, error) {
	places, err := list(a.Dir, segmentSuffix)
	if err != nil {
		return nil, err
	}
	p := place{name: part.Name, first: part.First}
	if i := slices.IndexFunc(places, func(p place) bool { return p.name == part.Name }); i >= 0 {
		p = places[i]
	}
	return a.openSegment(p, os.O_RDONLY)
}
