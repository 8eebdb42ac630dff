package archive

import (
	"encoding/binary"
	"runtime"

	"github.com/klauspost/compress/zstd"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/internal/pack"
	"github.com/reel/reel/flush/readahead"
)

const (
	maxBlocksAhead = 4
	// maxAheadBytes has room for two tight blocks, and keeps a huge one from being in memory beside another.
	maxAheadBytes = 5 * tightBlockBytes / 2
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
		return next-awaited <= depth && s.plainBytes(wanted[awaited:next+1]) <= maxAheadBytes
	}
	return readahead.New(wanted, mayStart, func(e *entry) decoded {
		events, err := s.eventsOf(e, new(buffers))
		return decoded{events, err}
	})
}

func (s *segment) plainBytes(entries []*entry) (total int64) {
	for _, e := range entries {
		n, _ := s.describe(e)
		total += n
	}
	return total
}

// plainEnds returns the size of the blocks up to the end of each.
func (s *segment) plainEnds(entries []*entry) (endBytes []int64) {
	var total int64
	for _, e := range entries {
		n, _ := s.describe(e)
		total += n
		endBytes = append(endBytes, total)
	}
	return endBytes
}

// describe goes by what a block's header says. One that cannot be read counts as huge.
func (s *segment) describe(e *entry) (plainBytes int64, effort pack.Effort) {
	b, err := s.read(e.Offset, 2*binary.MaxVarintLen64+zstd.HeaderMaxSize)
	_, _, length, isBlock := blockLengths(b)
	if err != nil || !isBlock {
		return maxBlockBytes, pack.Quick
	}
	claimedBytes, effort, isFrame := pack.Describe(b[length:])
	if !isFrame {
		return maxBlockBytes, pack.Quick
	}
	return int64(min(claimedBytes, maxBlockBytes)), effort
}
