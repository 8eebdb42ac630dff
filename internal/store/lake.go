package store

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/lake"
	"github.com/reel/reel/ring/durable"
)

// Lake returns the lake that all the store's logs feed.
func (s Store) Lake() lake.Lake { return lake.Lake(s.path("lake")) }

func (s Store) stalePath() string { return s.path("lake-is-stale") }

// markLakeStale marks the lake if it has rows for any of the frames, which are about to be mended.
func (s Store) markLakeStale(ctx context.Context, log string, runs []archive.Range) error {
	held, _ := s.Lake().Held(ctx, log) // one that cannot be read needs a rebuild anyway
	if !slices.ContainsFunc(held, func(r archive.Range) bool { return slices.ContainsFunc(runs, r.Overlaps) }) {
		return ctx.Err()
	}
	if err := durable.PublishBytes(s.stalePath(), nil); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// LakeIsStale reports whether the lake has stand-ins for frames that the archive has since got back.
func (s Store) LakeIsStale() bool {
	_, err := os.Lstat(s.stalePath())
	return err == nil
}

// ResetLake deletes the lake. The caller has made sure that it holds the last copy of nothing.
func (s Store) ResetLake(ctx context.Context) error {
	if err := s.Lake().Reset(ctx); err != nil {
		return err
	}
	return os.RemoveAll(s.stalePath())
}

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
