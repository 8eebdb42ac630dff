package archive

import (
	"encoding/binary"
	"runtime"

	"github.com/klauspost/compress/zstd"
	"github.com/reel/reel/codec"
)

const (
	maxBlocksAhead = 4
	// maxAheadBytes keeps a block that holds a huge frame from being in memory beside another.
	maxAheadBytes = 4 * blockBytes
)

type decoded struct {
	events []codec.Event
	err    error
}

// ahead decodes a segment's next blocks on other cores while the caller reads one.
type ahead struct {
	segment *segment
	wanted  []*entry
	// started has the results of the first of the wanted blocks.
	started []chan decoded
	taken   int
}

func (s *segment) readAhead(entries []entry, f Filter) *ahead {
	a := &ahead{segment: s}
	for i := range entries {
		if f.mayMatch(&entries[i]) {
			a.wanted = append(a.wanted, &entries[i])
		}
	}
	return a
}

func (a *ahead) wants(e *entry) bool { return len(a.wanted) > 0 && a.wanted[0] == e }

// next returns the first wanted block. It reads no further ahead than the caller has
// come, so one who wants a single block pays for no other.
func (a *ahead) next() decoded {
	depth := min(len(a.wanted), 1+min(a.taken, maxBlocksAhead, runtime.GOMAXPROCS(0)))
	for len(a.started) < depth {
		e, result := a.wanted[len(a.started)], make(chan decoded, 1)
		if len(a.started) > 0 && (a.huge(e) || a.huge(a.wanted[0])) {
			break
		}
		a.started = append(a.started, result)
		go func() {
			events, err := a.segment.eventsOf(e)
			result <- decoded{events, err}
		}()
	}
	first := a.started[0]
	a.wanted, a.started, a.taken = a.wanted[1:], a.started[1:], a.taken+1
	return <-first
}

// huge goes by the size that the block says it has once decompressed.
func (a *ahead) huge(e *entry) bool {
	b, err := a.segment.read(e.Offset, 2*binary.MaxVarintLen64+zstd.HeaderMaxSize)
	_, _, length, ok := blockLengths(b)
	var claim zstd.Header
	return err != nil || !ok || claim.Decode(b[length:]) != nil || claim.FrameContentSize > maxAheadBytes
}

// close waits until the segment's file is no longer read.
func (a *ahead) close() {
	for _, result := range a.started {
		<-result
	}
}
