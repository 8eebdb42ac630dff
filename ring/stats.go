package ring

import "fmt"

// Stats describe a ring at one moment. It holds frames First to Last, and is
// empty when First is Last+1.
type Stats struct {
	First     uint64 // the oldest frame
	Last      uint64 // the newest frame, or 0
	Synced    uint64 // the newest frame known to be on disk, or 0
	UsedBytes int64
	SizeBytes int64
}

// Stats reads the header only. It takes no lock and makes no system call.
func (r *Ring) Stats() (s Stats, err error) {
	err = r.guarded(func() error {
		b, err := r.bounds()
		s = Stats{
			First: b.head.seq, Last: b.tail.seq - 1, Synced: b.synced.seq - 1,
			UsedBytes: int64(b.tail.offset - b.head.offset), SizeBytes: int64(r.area.size()),
		}
		return err
	})
	return s, err
}

type bounds struct{ head, synced, tail position }

// bounds returns marks that are intact and agree with each other.
func (r *Ring) bounds() (bounds, error) {
	for {
		seenHead, seenTail := r.seenHead.Load(), r.seenTail.Load()
		head, headOK := r.state.head.load(r.area.salt)
		synced, syncedOK := r.state.synced.load(r.area.salt)
		tail, tailOK := r.state.tail.load(r.area.salt)
		if headOK && r.state.head.offset() != head.offset {
			continue
		}
		used := tail.offset - head.offset
		if !headOK || !syncedOK || !tailOK || used > r.area.size() || tail.seq-head.seq > used/frameHeaderBytes ||
			synced.offset > tail.offset || synced.seq > tail.seq {
			return bounds{}, ErrHeader
		}
		if head.offset < seenHead || tail.offset < seenTail || r.rewound.Load() {
			r.rewound.Store(true)
			return bounds{}, fmt.Errorf("%w: an older copy was written over it", ErrReplaced)
		}
		r.seenHead.CompareAndSwap(seenHead, head.offset)
		r.seenTail.CompareAndSwap(seenTail, tail.offset)
		return bounds{head: head, synced: synced, tail: tail}, nil
	}
}

// Receipt names everything that a ring had acknowledged at one moment. State that
// is kept outside the ring, and is true only if those frames exist, can store one
// and ask [Ring.Honors] later, at no cost of a sync.
type Receipt struct {
	Log  ID
	Boot uint32 // how many reboots the ring had seen
	Seq  uint64
}

// Receipt covers every append that has returned.
func (r *Ring) Receipt() (receipt Receipt, err error) {
	err = r.guarded(func() error {
		b, err := r.bounds()
		receipt = Receipt{Log: r.identity.id, Boot: r.state.boots.Load(), Seq: b.tail.seq - 1}
		return err
	})
	return receipt, err
}

// Honors reports whether the receipt is this ring's and no power cut has undone
// a frame that it covers. A receipt more than 255 reboots old is not honored.
func (r *Ring) Honors(receipt Receipt) (honored bool) {
	now, err := r.Receipt()
	if err != nil || receipt.Log != now.Log || receipt.Seq > now.Seq || now.Boot-receipt.Boot >= keptBoots {
		return false
	}
	err = r.guarded(func() error {
		honored = receipt.Boot == now.Boot || receipt.Seq <= r.state.kept[receipt.Boot%keptBoots].Load()
		return nil
	})
	return honored && err == nil
}
