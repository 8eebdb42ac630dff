package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/ring/durable"
)

// Held returns the runs of frames that the segments hold, in order.
func (a Archive) Held() (held []Range, err error) {
	err = a.walk(0, func(s *segment) (bool, error) {
		whole, err := a.whole(s)
		if n := len(held); n > 0 && held[n-1].Last+1 >= s.first {
			held[n-1].Last = max(held[n-1].Last, whole.last())
		} else if whole.Count > 0 {
			held = append(held, Range{First: s.first, Last: whole.last()})
		}
		return true, err
	})
	return held, err
}

// Start returns the first frame of the oldest segment that is there or has left its index, or 0 if none can be listed.
func (a Archive) Start() uint64 {
	segments, _ := list(a.Dir, segmentSuffix)
	indexes, _ := list(a.IndexDir, indexSuffix)
	places := slices.Concat(segments, indexes)
	if len(places) == 0 {
		return 0
	}
	return slices.MinFunc(places, func(a, b place) int { return cmp.Compare(a.first, b.first) }).first
}

// Fill stores those of the consecutive frames that the archive lacks, wherever in
// the log they belong. It is for a copy that is fetched out of order, and counts
// as the archive's one writer. It returns how many it stored.
func (a Archive) Fill(ctx context.Context, frames []flush.Frame) (stored int, err error) {
	held, err := a.Held()
	for err == nil && len(frames) > 0 {
		first := frames[0].Seq
		n := uint64(len(frames))
		i := slices.IndexFunc(held, func(r Range) bool { return r.Last >= first })
		switch {
		case i < 0:
			w := a.NewWriter(first - 1)
			return stored + len(frames), errors.Join(w.Write(ctx, frames), w.Close())
		case held[i].First <= first:
			n = min(n, held[i].Last+1-first)
		default:
			n = min(n, held[i].First-first)
			stored += int(n)
			err = a.insert(ctx, frames[:n])
		}
		frames = frames[n:]
	}
	return stored, err
}

// Append is Fill for frames that should come after all others, and reads only the newest segment's index, once.
// It reports false, and stores nothing, if the archive has got further.
func (a Archive) Append(ctx context.Context, frames []flush.Frame) (appended bool, err error) {
	before := frames[0].Seq - 1
	w := a.NewWriter(before)
	last, err := w.Position(ctx)
	if err == nil && last == before {
		err = w.Write(ctx, frames)
	}
	err = errors.Join(err, w.Close())
	return err == nil && last == before, err
}

// insert publishes frames as a sealed segment between two others.
func (a Archive) insert(ctx context.Context, frames []flush.Frame) error {
	lock, err := durable.LockDir(ctx, a.Dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	blocks, err := encodeBlocks(frames)
	err = errors.Join(err, durable.MkdirAll(a.IndexDir))
	if err != nil {
		return fmt.Errorf("%s: %w", a.Dir, err)
	}
	w := &Writer{archive: a, last: frames[0].Seq - 1}
	if err := w.start(blocks); err != nil {
		return errors.Join(err, w.Close())
	}
	return w.seal()
}
