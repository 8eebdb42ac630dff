package archive

import (
	"bytes"

	"github.com/cespare/xxhash/v2"
)

// Hole is a run of frames that cannot be read.
type Hole struct {
	Range
	// Known is true if the index says what they were. Sessions is then all whose frames they were.
	Known    bool
	Sessions []Session
}

// Damage is what is wrong with one part.
type Damage struct {
	Holes []Hole
	// Flawed is true if bytes have changed that cost no frame, such as those of the header.
	Flawed bool
}

// None reports whether the part is sound.
func (d Damage) None() bool { return len(d.Holes) == 0 && !d.Flawed }

// Check reads a part and compares each block with its checksum in the index, which needs
// no decompression. Released is as for NewWriter: what follows it may be torn, and is let be.
func (a Archive) Check(part Part, released uint64) (Damage, error) {
	if part.Missing {
		return Damage{Holes: a.holes(part, part.Range)}, nil
	}
	s, err := a.open(part)
	if err != nil {
		return Damage{}, err
	}
	defer s.file.Close()
	entries, err := a.entries(s)
	if err != nil {
		return Damage{}, err
	}
	d := Damage{Flawed: !s.headerIntact}
	last := min(part.Last, released)
	next := part.First
	for _, e := range entries {
		if e.First > last {
			break
		}
		d.Holes = append(d.Holes, a.holes(part, Range{First: next, Last: e.First - 1})...)
		next = e.last() + 1
		if err := s.checkBlock(&e, &d); err != nil {
			return Damage{}, err
		}
	}
	d.Holes = append(d.Holes, a.holes(part, Range{First: next, Last: last})...)
	return d, nil
}

func (s *segment) checkBlock(e *entry, d *Damage) error {
	stored, err := s.read(e.Offset, e.End-e.Offset)
	if err != nil || s.asIndexed(e, stored) {
		return err
	}
	b, err := s.blockAt(e.Offset, new(buffers))
	if err != nil {
		return err
	}
	if b.holds(e) {
		d.Flawed = true
		return nil
	}
	d.Holes = append(d.Holes, Hole{Range: Range{First: e.First, Last: e.last()}, Known: true, Sessions: e.Summary.Sessions})
	return nil
}

// asIndexed reports whether a block's bytes are those that were written. A write that ended inside the marker lost nothing.
func (s *segment) asIndexed(e *entry, stored []byte) bool {
	bodyBytes := int(e.End-e.Offset) - markerBytes
	return len(stored) >= bodyBytes && int64(xxhash.Sum64(stored[:bodyBytes])) == e.Sum && bytes.HasPrefix(s.marker[:], stored[bodyBytes:])
}

// holes describes frames that no block accounts for, as well as the index remembers them.
func (a Archive) holes(part Part, gap Range) []Hole {
	if gap.First > gap.Last {
		return nil
	}
	var holes []Hole
	for _, e := range a.remembered(place{name: part.Name, first: part.First}) {
		if e.First == gap.First && e.last() <= gap.Last {
			holes = append(holes, Hole{Range: Range{First: e.First, Last: e.last()}, Known: true, Sessions: e.Summary.Sessions})
			gap.First = e.last() + 1
		}
	}
	if gap.First <= gap.Last {
		holes = append(holes, Hole{Range: gap})
	}
	return holes
}
