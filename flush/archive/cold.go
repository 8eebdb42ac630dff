package archive

import (
	"errors"
	"os"
	"runtime"
	"sort"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/readahead"
)

const (
	// maxLostRun bounds the memory for a long run of lost frames.
	maxLostRun = 4096
	// maxFramesAheadBytes is a sink's batch, or one tight block.
	maxFramesAheadBytes = 5 * tightBlockBytes / 4
	// maxPlannedBlocks bounds the headers that are read to learn how large the next blocks are.
	maxPlannedBlocks = 64
)

var errReplaced = errors.New("the segment has been replaced")

// readerTurns leave half the cores to the sinks. More readers would only hold blocks in memory while they wait for a core.
var readerTurns = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))

// Reader is the archive as the cold copy of a [flush.Log].
type Reader struct {
	// Ahead has it decode the next blocks while the caller uses one. That takes up to 20 MB more.
	Ahead bool

	archive Archive
	place   place
	marker  marker  // of the segment that the entries describe, which may since have been replaced
	entries []entry // of place, kept because a reader mostly asks for the next block
	next    *readahead.Queue[*entry, blockFrames]
}

type blockFrames struct {
	frames []flush.Frame
	err    error
}

// NewReader returns a reader. It needs no closing.
func (a Archive) NewReader() *Reader { return &Reader{archive: a} }

// Read returns the frames from seq to the end of its block, as FlatBuffers.
func (r *Reader) Read(seq uint64) ([]flush.Frame, error) {
	entries, err := r.locate(seq)
	if len(entries) == 0 || err != nil {
		return nil, err
	}
	e := &entries[0]
	if seq < e.First {
		return lostFrames(seq, e.First-1), nil
	}
	s, err := r.archive.reopen(r.place, r.marker)
	if err != nil {
		r.entries = nil
		if errors.Is(err, errReplaced) {
			return r.Read(seq)
		}
		return nil, err
	}
	defer s.file.Close()
	if r.Ahead {
		// A failure may have passed since then, so it is left for a new attempt.
		if b := r.takeAhead(s, entries); b.err == nil {
			return b.frames[seq-e.First:], nil
		}
	}
	if plainBytes, _ := s.describe(e); plainBytes < flush.HugeBytes { // a huge one would keep the others waiting
		readerTurns <- struct{}{}
		defer func() { <-readerTurns }()
	}
	frames, err := s.framesOf(e, seq)
	if errors.Is(err, ErrDamaged) {
		return lostFrames(seq, e.last()), nil
	}
	return frames, err
}

// reopen fails with errReplaced if the segment is no longer the one that had that marker.
func (a Archive) reopen(p place, m marker) (*segment, error) {
	s, err := a.openSegment(p, os.O_RDONLY)
	if err == nil && s.marker != m {
		return nil, errors.Join(errReplaced, s.file.Close())
	}
	return s, err
}

// takeAhead returns the frames of the first of the entries, and sets others to work on those that follow.
func (r *Reader) takeAhead(s *segment, entries []entry) blockFrames {
	if r.next != nil {
		if planned, _ := r.next.Peek(); planned == &entries[0] {
			return r.next.Next()
		}
		r.next.Close()
	}
	var planned []*entry
	for i := range min(len(entries), maxPlannedBlocks) {
		planned = append(planned, &entries[i])
	}
	endBytes := s.plainEnds(planned)
	mayStart := func(awaited, next int) bool {
		return next-awaited <= maxBlocksAhead && endBytes[next]-endBytes[awaited] <= maxFramesAheadBytes
	}
	r.next = readahead.New(planned, mayStart, func(e *entry) blockFrames {
		own, err := r.archive.reopen(s.place, s.marker) // the caller's is closed meanwhile
		if err != nil {
			return blockFrames{err: err}
		}
		defer own.file.Close()
		frames, err := own.framesOf(e, e.First)
		return blockFrames{frames, err}
	})
	return r.next.Next()
}

// locate returns the blocks of one segment, from the first that ends at or after seq.
func (r *Reader) locate(seq uint64) (entries []entry, err error) {
	search := func() bool {
		i := sort.Search(len(r.entries), func(i int) bool { return r.entries[i].last() >= seq })
		entries = r.entries[i:]
		return len(entries) > 0
	}
	// A gap is never taken from memory: it may be a tear that has since been made good.
	if search() && entries[0].First <= seq {
		return entries, nil
	}
	entries = nil
	err = r.archive.walk(seq, func(s *segment) (more bool, err error) {
		r.place = s.place
		r.marker = s.marker
		r.entries, err = r.archive.entries(s)
		return !search(), err
	})
	return entries, err
}

func lostFrames(first, last uint64) (frames []flush.Frame) {
	for seq := first; seq <= last && len(frames) < maxLostRun; seq++ {
		frames = append(frames, flush.Frame{Seq: seq, Lost: true})
	}
	return frames
}
