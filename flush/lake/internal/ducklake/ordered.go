package ducklake

import (
	"iter"
	"maps"
	"math"
	"slices"
)

// ScanInOrder returns the rows that were added after a snapshot, in the order in which they were added.
func (l *Lake) ScanInOrder(c Contents, after int64) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		s := sequencer{early: map[int64]versioned{}, yield: func(row Row) bool { return yield(row, nil) }}
		isWanted := func(v versioned) bool { return after < v.snapshot && v.snapshot <= c.Snapshot }
		for _, v := range c.inlined {
			if isWanted(v) {
				s.early[v.id] = v
			}
		}
		for _, f := range c.Files {
			if f.lastSnapshot <= after {
				continue
			}
			if !s.releaseBefore(f.begin) {
				return
			}
			for v, err := range l.readFiles(c.Table, []File{f}) {
				if err != nil {
					yield(nil, err)
					return
				}
				if isWanted(v) && !s.add(v) {
					return
				}
			}
		}
		s.releaseBefore(math.MaxInt64)
	}
}

// sequencer puts rows in the order of their ids. Files overlap, since inlined rows move
// to a file later than others, and a merge passes over large files. So few rows come early.
// Its methods report whether the caller wants more.
type sequencer struct {
	next  int64
	early map[int64]versioned
	yield func(Row) bool
}

func (s *sequencer) add(v versioned) bool {
	s.early[v.id] = v
	return s.releaseFollowing()
}

// releaseFollowing passes on the rows that follow the last one with no gap.
func (s *sequencer) releaseFollowing() bool {
	for v, found := s.early[s.next]; found; v, found = s.early[s.next] {
		if !s.release(v) {
			return false
		}
	}
	return true
}

// releaseBefore passes on the rows of the snapshots that no further file has, whatever gaps their ids leave.
func (s *sequencer) releaseBefore(snapshot int64) bool {
	for _, id := range slices.Sorted(maps.Keys(s.early)) {
		if v := s.early[id]; v.snapshot < snapshot && !s.release(v) {
			return false
		}
	}
	return true
}

func (s *sequencer) release(v versioned) bool {
	delete(s.early, v.id)
	s.next = v.id + 1
	return s.yield(v.row)
}
