package spool

import (
	"slices"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/ring"
)

// The sinks, by the names of their cursors. Only the archive's holds space in the ring.
const (
	ArchiveCursor = "archive"
	UploadCursor  = "upload"
	LakeCursor    = "lake"
	EpitaphCursor = "epitaph"
	LokiCursor    = "loki"
	CheckCursor   = "check"
)

// Goal is everything that a spool held at one moment, for those who wait on a flusher.
type Goal struct {
	spool     Spool
	ring      *ring.Ring
	sinks     []string
	overflows []string
	seq       uint64
	fixed     bool // seq is final, since the overflow files are in the ring
}

// Goal returns the goal of having all that is now in the spool in the named sinks.
func (s Spool) Goal(r *ring.Ring, sinks ...string) (*Goal, error) {
	overflows, err := s.Overflows()
	return &Goal{spool: s, ring: r, sinks: sinks, overflows: overflows}, err
}

// Left returns how many overflow files and frames are still to go. Zero means done.
func (g *Goal) Left() (left uint64, err error) {
	if !g.fixed {
		waiting, err := g.spool.Overflows()
		if err != nil {
			return 0, err
		}
		g.overflows = slices.DeleteFunc(g.overflows, func(id string) bool {
			_, found := slices.BinarySearch(waiting, id)
			return !found
		})
		stats, err := g.ring.Stats()
		if err != nil {
			return 0, err
		}
		g.seq = stats.Last
		g.fixed = len(g.overflows) == 0
		left = uint64(len(g.overflows))
	}
	for _, sink := range g.sinks {
		done, _ := Position(g.ring, sink)
		left += g.seq - min(done, g.seq)
	}
	return left, nil
}

// Position returns the last frame that a sink has, and whether it has a cursor at all.
func Position(r *ring.Ring, sink string) (seq uint64, found bool) {
	cursors, _ := cursor.List(r)
	if i := slices.IndexFunc(cursors, func(c cursor.Info) bool { return c.Name == sink }); i >= 0 {
		return cursors[i].Seq, true
	}
	return 0, false
}
