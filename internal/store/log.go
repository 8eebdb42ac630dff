package store

import (
	"errors"
	"io"
	"iter"
	"sync"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/ring"
)

// Log is one log, archived and hot.
type Log struct {
	LogInfo
	Archive archive.Archive
	Bodies  Bodies
	// Ring is nil if no ring feeds the log any more.
	Ring *ring.Ring

	store Store
	// readOnly keeps a reader from marking the log as suspect.
	readOnly bool
	// losses is read once, when it is first needed.
	losses func() (losses, error)
	// removed is read once too.
	removed func() (*Removed, error)
	// held, unless it is nil, is all that Events gives besides the losses. See [View.Split].
	held []codec.Event
}

func (s Store) log(logInfo LogInfo, r *ring.Ring) Log {
	l := Log{LogInfo: logInfo, Archive: s.Archive(logInfo), Bodies: Bodies(s.path("bodies", logInfo.Ring)), Ring: r, store: s}
	l.removed = sync.OnceValues(s.Removed)
	l.losses = sync.OnceValues(l.findLosses)
	return l
}

// Frames returns the log as sinks read it, with stand-ins for what the removals covered when it was first read.
func (l Log) Frames() flush.Log {
	log := l.StoredFrames()
	log.Replace = func(f flush.Frame) (flush.Frame, error) {
		removed, err := l.removed()
		if err != nil {
			return flush.Frame{}, err
		}
		return removed.standInFor(l.ID, f)
	}
	return log
}

// FramesAhead is Frames for a reader of many, who has memory to spare. See [archive.Reader.Ahead].
func (l Log) FramesAhead() flush.Log {
	log := l.Frames()
	if cold, isArchive := log.Cold.(*archive.Reader); isArchive {
		cold.Ahead = true
	}
	return log
}

// StoredFrames is Frames without the removals.
func (l Log) StoredFrames() flush.Log {
	if l.held != nil { // only a log of overflow files is both held and read so
		return flush.Log{Cold: heldCopy(l.held), First: l.First}
	}
	return flush.Log{Ring: l.Ring, Cold: l.Archive.NewReader(), First: l.First, Resolve: l.Bodies.Resolve}
}

// stored returns the events that f picks as the archive and the ring have them, tombstones included.
func (l Log) stored(f archive.Filter) iter.Seq2[codec.Event, error] {
	if l.held != nil {
		return l.heldEvents(f)
	}
	return func(yield func(codec.Event, error) bool) {
		archived, err := l.Archive.Last()
		if err == nil && l.Ring != nil { // what the ring still has may be torn in the archive
			var released uint64
			released, err = l.Released()
			archived = min(archived, released)
		}
		if err != nil {
			yield(codec.Event{}, err)
			return
		}
		if f.From <= archived {
			for e, err := range l.Archive.Events(f) {
				if lost, ok := errors.AsType[*archive.LostError](err); e.Seq > archived || ok && lost.First > archived {
					break
				}
				if unpulled := l.Pulled && errors.Is(err, archive.ErrMissing); !unpulled && !yield(e, err) {
					return
				}
			}
		}
		f.From = max(f.From, archived+1)
		l.hotEvents(f)(yield)
	}
}

func (l Log) hotEvents(f archive.Filter) iter.Seq2[codec.Event, error] {
	return func(yield func(codec.Event, error) bool) {
		last, err := l.lastHot()
		reader := l.StoredFrames().NewReader(f.From)
		for seq := max(f.From, l.First); err == nil && seq <= last; seq++ {
			var frame flush.Frame
			frame, err = reader.Next()
			if err != nil {
				break
			}
			if e := frame.Event(); f.Match(&e) && !yield(e, nil) {
				return
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			yield(codec.Event{}, err)
		}
	}
}

func (l Log) lastHot() (uint64, error) {
	if l.Ring == nil {
		return 0, nil
	}
	stats, err := l.Ring.Stats()
	return stats.Last, err
}

// Last returns the log's last frame.
func (l Log) Last() (uint64, error) {
	if l.Ring != nil {
		return l.lastHot()
	}
	if n := len(l.held); n > 0 {
		return l.held[n-1].Seq, nil
	}
	return l.Archive.Last()
}

// Released returns the last frame that only the archive can have.
func (l Log) Released() (uint64, error) {
	if l.Ring == nil {
		noted := l.notedEnd() // first, since the archive may be growing
		end, err := l.Archive.End()
		return max(end, noted), err
	}
	stats, err := l.Ring.Stats()
	return max(stats.First, 1) - 1, err
}

// Summary sums up the whole log, from the index and the ring.
func (l Log) Summary() (archive.Summary, error) {
	contents, err := l.Archive.Contents()
	if err != nil {
		return archive.Summary{}, err
	}
	return l.WithUnarchived(contents)
}

// WithUnarchived is Summary for a caller that has the contents of the archive already.
func (l Log) WithUnarchived(contents archive.Contents) (archive.Summary, error) {
	for i := range l.held {
		contents.Summary.Add(&l.held[i])
	}
	for e, err := range l.hotEvents(archive.Filter{From: contents.Last + 1}) {
		if err != nil {
			return archive.Summary{}, err
		}
		contents.Summary.Add(&e)
	}
	return contents.Summary, nil
}
