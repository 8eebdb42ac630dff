package ring

import (
	"sync/atomic"
	"unsafe"
)

// state is the part of the header that processes share through atomic
// operations, which is why it is a struct laid over the mapping, and why Open
// refuses a big-endian machine. All that recovery reads lies in its first sector.
type state struct {
	appendLock  atomic.Uint32
	frameSignal signal
	epoch       atomic.Uint32 // stamped on frames; rises whenever unfinished frames may lie past the tail
	spaceSignal signal
	tail        mark          // where the next frame goes
	turnOver    atomic.Uint32 // 1 from the end of one busy writer's turn until the next begins
	queue       atomic.Uint32 // the id of the busy writer that waits for the next turn, or 0

	head mark // the oldest frame
	_    [24]byte

	synced mark // everything before it is on disk
	_      [24]byte

	floor mark // where the head is about to move; on disk before it does
	_     [24]byte

	syncLock   atomic.Uint32
	overwrites atomic.Uint32 // 1 once any writer has had the Overwrite policy
	anchor     atomic.Uint64 // a value of synced.offset that is itself known to be on disk
	bootEpoch  atomic.Uint32 // the epoch that the last recovery began
	boots      atomic.Uint32 // how many recoveries there have been
	bootID     atomic.Uint64
	gathering  gathering
	_          [208]byte

	kept [keptBoots]atomic.Uint64 // at boot%keptBoots, the last frame that outlived that boot
}

const (
	keptBoots  = 256
	stateBytes = 512 + 8*keptBoots
)

func stateAt(header []byte) *state {
	return (*state)(unsafe.Pointer(&header[stateOffset:][:stateBytes][0]))
}

func (s *state) reset(salt uint64) {
	for _, m := range s.marks() {
		m.store(salt, position{seq: 1})
	}
	s.bootID.Store(bootID())
}

func (s *state) marks() [4]*mark { return [...]*mark{&s.head, &s.floor, &s.synced, &s.tail} }

// position is a frame boundary: the count of bytes ever appended before it, and
// the sequence number of the frame that starts there.
type position struct {
	offset uint64
	seq    uint64
}

// mark holds a position that changes with one store. Offsets are multiples of 8,
// so the low bit of word is free to say which slot goes with it.
type mark struct {
	word  atomic.Uint64
	slots [2]struct{ seq, check uint64 }
}

func (m *mark) offset() uint64 { return m.word.Load() &^ 1 }

// store needs the append lock.
func (m *mark) store(salt uint64, p position) {
	word := p.offset | ^m.word.Load()&1
	slot := &m.slots[word&1]
	slot.seq, slot.check = p.seq, mix(mix(salt, word), p.seq)
	storeRelease(&m.word, word)
}

// loadLocked is load for the holder of the append lock.
func (m *mark) loadLocked(salt uint64) (p position, intact bool) {
	word := m.word.Load()
	slot := &m.slots[word&1]
	return position{offset: word &^ 1, seq: slot.seq}, slot.check == mix(mix(salt, word), slot.seq) && word&6 == 0 && slot.seq > 0
}

// load needs no lock. It repeats only when a writer has made progress.
func (m *mark) load(salt uint64) (p position, intact bool) {
	for {
		word := m.word.Load()
		slot := &m.slots[word&1]
		seq, check := atomic.LoadUint64(&slot.seq), atomic.LoadUint64(&slot.check)
		if check == mix(mix(salt, word), seq) {
			return position{offset: word &^ 1, seq: seq}, word&6 == 0 && seq > 0
		}
		if m.word.Load() == word {
			return position{}, false
		}
	}
}

// mix folds x into h. It is a bijection of either argument, so a change to any
// one word of a chain always changes the result.
func mix(h, x uint64) uint64 {
	h = (h ^ x) * 0x9E3779B185EBCA87
	return h ^ h>>32
}
