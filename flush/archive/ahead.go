package archive

import (
	"encoding/binary"
	"runtime"

	"github.com/klauspost/compress/zstd"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/readahead"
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

// readAhead decodes the blocks that f may match on other cores while the caller reads one. It reads
// no further ahead than the caller has come, so one who wants a single block pays for no other.
func (s *segment) readAhead(entries []entry, f Filter) *readahead.Queue[*entry, decoded] {
	var wanted []*entry
	for i := range entries {
		if f.mayMatch(&entries[i]) {
			wanted = append(wanted, &entries[i])
		}
	}
	mayStart := func(awaited, next int) bool {
		depth := min(awaited, maxBlocksAhead, runtime.GOMAXPROCS(0))
		return next-awaited <= depth && !s.isHuge(wanted[next]) && !s.isHuge(wanted[awaited])
	}
	return readahead.New(wanted, mayStart, func(e *entry) decoded {
		events, err := s.eventsOf(e)
		return decoded{events, err}
	})
}

// isHuge goes by the size that the block says it has once decompressed.
func (s *segment) isHuge(e *entry) bool {
	b, err := s.read(e.Offset, 2*binary.MaxVarintLen64+zstd.HeaderMaxSize)
	_, _, length, ok := blockLengths(b)
	var claim zstd.Header
	return err != nil || !ok || claim.Decode(b[length:]) != nil || claim.FrameContentSize > maxAheadBytes
}
