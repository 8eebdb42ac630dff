package archive

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"os"

	"github.com/reel/reel/codec"
)

// LostError reports frames that the archive should hold and cannot supply. It
// matches ErrDamaged or ErrMissing.
type LostError struct {
	Path        string
	First, Last uint64
	cause       error
}

// Lost returns the error for a run of frames of the archive. The cause matches ErrDamaged or ErrMissing.
func (a Archive) Lost(frames Range, cause error) *LostError {
	return &LostError{Path: a.Dir, First: frames.First, Last: frames.Last, cause: cause}
}

func (e *LostError) Error() string {
	return fmt.Sprintf("%s: %s: %v", e.Path, frameRange(e.First, e.Last), e.cause)
}

func (e *LostError) Unwrap() error { return e.cause }

// IsLost reports whether err is a *LostError, after which an iterator of events goes on.
func IsLost(err error) bool {
	_, lost := errors.AsType[*LostError](err)
	return lost
}

// SkipLost leaves the losses out of events, for a reader that makes do with what there is.
func SkipLost(events iter.Seq2[codec.Event, error]) iter.Seq2[codec.Event, error] {
	return func(yield func(codec.Event, error) bool) {
		for e, err := range events {
			if !IsLost(err) && !yield(e, err) {
				return
			}
		}
	}
}

// Events returns the events that f picks, in order. It reads only the blocks that
// the index says may hold one. After a *LostError it goes on. Frames that are
// missing altogether are reported whatever f is, since they could have been anything.
func (a Archive) Events(f Filter) iter.Seq2[codec.Event, error] {
	return func(yield func(codec.Event, error) bool) {
		next := max(f.From, a.First, 1)
		// reach reports the frames before seq that no block has accounted for.
		reach := func(seq uint64) bool {
			gap := &LostError{Path: a.Dir, First: next, Last: seq - 1, cause: ErrMissing}
			next = max(next, seq)
			return gap.First >= seq || yield(codec.Event{}, gap)
		}
		err := a.walk(next, func(s *segment) (bool, error) {
			if whole, sealed := a.sealedSummary(s); sealed && !f.mayMatch(&whole) {
				defer func() { next = max(next, whole.last()+1) }()
				return reach(s.first), nil
			}
			entries, err := a.entries(s)
			ahead := s.readAhead(entries, f)
			defer ahead.Close()
			for i := range entries {
				e := &entries[i]
				wanted, _ := ahead.Peek()
				if !reach(e.First) || e == wanted && !yieldBlock(ahead.Next(), f, yield) {
					return false, nil
				}
				next = max(next, e.last()+1)
			}
			return true, err
		})
		if err != nil {
			yield(codec.Event{}, err)
		}
	}
}

func yieldBlock(b decoded, f Filter, yield func(codec.Event, error) bool) bool {
	if lost, ok := errors.AsType[*LostError](b.err); ok {
		lost.First = max(lost.First, f.From)
	}
	if b.err != nil {
		return yield(codec.Event{}, b.err)
	}
	events := b.events
	for i := range events {
		unmarkMore(&events[i])
		if f.Match(&events[i]) && !yield(events[i], nil) {
			return false
		}
	}
	return true
}

func (s *segment) eventsOf(e *entry, into *buffers) ([]codec.Event, error) {
	b, err := s.blockAt(e.Offset, into)
	if err == nil && !b.holds(e) {
		return nil, &LostError{Path: s.file.Name(), First: e.First, Last: e.last(), cause: ErrDamaged}
	}
	return b.events, err
}

// walk visits the segments from the one that would hold frame seq, until visit says to stop.
func (a Archive) walk(seq uint64, visit func(*segment) (more bool, err error)) error {
	places, err := list(a.Dir, segmentSuffix)
	for _, p := range places {
		if p.until != 0 && p.until <= seq {
			continue
		}
		s, err := a.openSegment(p, os.O_RDONLY)
		if err != nil {
			return err
		}
		more, err := visit(s)
		err = errors.Join(err, s.file.Close())
		if err != nil || !more {
			return err
		}
	}
	return err
}

// Last returns the last frame archived, or the one before the log's first.
func (a Archive) Last() (last uint64, err error) {
	last = max(a.First, 1) - 1
	err = a.walk(math.MaxUint64, func(s *segment) (bool, error) {
		entries, err := a.entries(s)
		last = s.first - 1
		if len(entries) > 0 {
			last = entries[len(entries)-1].last()
		}
		return false, err
	})
	return last, err
}

// Contents describe an archive.
type Contents struct {
	Last      uint64 // the last frame, or 0
	Missing   uint64 // how many frames before Last lie between segments, in none
	Segments  int
	SizeBytes int64
	Summary   Summary

	hasSessionless bool
}

// HasSessionless reports whether any event may have no correlation id.
func (c Contents) HasSessionless() bool { return c.hasSessionless }

// Contents sums up the archive from its index.
func (a Archive) Contents() (c Contents, err error) {
	err = a.walk(0, func(s *segment) (bool, error) {
		whole, err := a.whole(s)
		if err != nil {
			return false, err
		}
		c.Missing += s.first - min(s.first, max(c.Last+1, a.First))
		c.Last = whole.last()
		c.Segments++
		c.hasSessionless = c.hasSessionless || whole.hasSessionless()
		c.SizeBytes += s.sizeBytes
		c.Summary.Merge(whole.Summary)
		return true, nil
	})
	return c, err
}
