package archive

import (
	"cmp"
	"fmt"
	"slices"
)

// Report is what Verify found.
type Report struct {
	Frames   uint64 // how many are good
	Segments int
	// Torn names the segments that end in an unfinished write, which lost nothing.
	Torn []string
	// Problems match ErrDamaged or ErrMissing.
	Problems []error
}

// Verify reads every block and checks that no frame is missing. Released is as for
// NewWriter: the archive must reach that far, and what follows may be torn.
func (a Archive) Verify(released uint64) (r Report, err error) {
	indexes, err := list(a.IndexDir, indexSuffix)
	if err != nil {
		return r, err
	}
	next := max(a.First, 1)
	reach := func(seq uint64) {
		if seq > next {
			r.Problems = append(r.Problems, &LostError{Path: a.Dir, First: next, Last: seq - 1, cause: ErrMissing})
		}
	}
	var newest place
	err = a.walk(0, func(s *segment) (bool, error) {
		r.Segments++
		newest = s.place
		if s.until == s.first { // the next one has taken its place
			return true, nil
		}
		if !s.headerIntact {
			r.Problems = append(r.Problems, fmt.Errorf("%s: header: %w", s.file.Name(), ErrDamaged))
		}
		indexed := a.indexed(s)
		entries, err := s.scan(indexed)
		end := s.headerBytes
		for i, e := range entries {
			torn := e.End > s.sizeBytes || e.flawed && e.End == s.sizeBytes
			if s.until == 0 && e.First > released && (torn || i >= len(indexed) && e.First > next) {
				break
			}
			if e.First > next && e.Offset > end {
				r.Problems = append(r.Problems, &LostError{Path: s.file.Name(), First: next, Last: e.First - 1, cause: ErrDamaged})
			} else {
				reach(e.First)
			}
			next = e.last() + 1
			end = e.End
			if err == nil {
				err = s.verifyBlock(&e, &r)
			}
		}
		if owed := cmp.Or(s.until, released+1); end < s.sizeBytes && next < owed {
			r.Problems = append(r.Problems, &LostError{Path: s.file.Name(), First: next, Last: owed - 1, cause: ErrDamaged})
			next = owed
		} else if end != s.sizeBytes {
			r.Torn = append(r.Torn, s.file.Name())
		}
		return true, err
	})
	reach(released + 1)
	if i := slices.IndexFunc(indexes, func(p place) bool { return p.name > newest.name }); i >= 0 && indexes[i].first > released {
		r.Problems = append(r.Problems, fmt.Errorf("%s: %w", a.segmentPath(indexes[i]), ErrMissing))
	}
	return r, err
}

func (s *segment) verifyBlock(e *entry, r *Report) error {
	b, err := s.blockAt(e.Offset, new(buffers))
	switch {
	case err != nil:
		return err
	case uint64(len(b.events)) != e.Count:
		r.Problems = append(r.Problems, &LostError{Path: s.file.Name(), First: e.First, Last: e.last(), cause: ErrDamaged})
		return nil
	case b.sum != e.Sum || !b.exact && e.End <= s.sizeBytes: // a write that ended inside the marker lost nothing
		r.Problems = append(r.Problems, fmt.Errorf("%s: block at byte %d: %w, though its frames can be read", s.file.Name(), e.Offset, ErrDamaged))
	}
	r.Frames += e.Count
	return nil
}
