package store

import (
	"math"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/lake"
)

// Lake returns the lake that all the store's logs feed.
func (s Store) Lake() lake.Lake { return lake.Lake(s.path("lake")) }

// LakeSink returns the sink for one log. For a pulled log it takes only the frames
// that are here now, and leaves room for those that a later pull fills in.
func (s Store) LakeSink(log Log) (sink lake.Sink, err error) {
	held := []archive.Range{{First: max(log.First, 1), Last: math.MaxInt64}}
	if log.Pulled {
		held, err = log.Archive.Held()
	}
	sink = lake.Sink{Lake: s.Lake(), Log: log.ID}
	next := uint64(1)
	for _, run := range append(held, archive.Range{First: math.MaxInt64}) {
		if next < run.First {
			sink.Absent = append(sink.Absent, archive.Range{First: next, Last: run.First - 1})
		}
		next = run.Last + 1
	}
	return sink, err
}
