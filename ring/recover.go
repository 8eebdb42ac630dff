package ring

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/ring/durable"
)

// bootEpochStep is what a recovery adds to the epoch. It must exceed the number
// of lock takeovers that a power cut can erase from the header.
const bootEpochStep = 1 << 16

// recoverBoot cuts off what a power cut tore. It runs under the append lock, can
// be interrupted and repeated, and harms nothing if other writers are in fact
// alive, as they are beside a container that makes up its own boot id.
func (r *Ring) recoverBoot(boot uint64) error {
	if boot != 0 && r.state.bootID.Load() == boot {
		return nil
	}
	found, err := r.findSurvivors()
	if err != nil {
		return err
	}
	if found.end != found.tail {
		if err := r.keepTorn(found.end, found.tail); err != nil {
			return err
		}
	}
	r.noteLastSurvivor(found)
	if err := errors.Join(r.syncFile(), durable.SyncDir(filepath.Dir(r.path))); err != nil {
		return err
	}
	r.cutTo(found)
	if err := r.syncState(); err != nil {
		return err
	}
	r.state.anchor.Store(found.end.offset)
	r.state.bootID.Store(boot)
	return nil
}

// survivors are the frames that outlived a reboot: those from head to end.
// What lies between end and tail is torn.
type survivors struct{ head, end, tail position }

// findSurvivors only reads.
func (r *Ring) findSurvivors() (survivors, error) {
	b, err := r.bounds()
	if err != nil {
		return survivors{}, err
	}
	floor, intact := r.state.floor.load(r.area.salt)
	if !intact || floor.offset > b.tail.offset {
		return survivors{}, ErrHeader
	}
	head := later(b.head, floor)
	end := r.wholeUntil(later(head, b.synced), b.tail)
	return survivors{head: head, end: end, tail: b.tail}, nil
}

// noteLastSurvivor records which receipts of the last boot still hold.
func (r *Ring) noteLastSurvivor(found survivors) {
	r.state.kept[r.state.boots.Load()%keptBoots].Store(found.end.seq - 1)
}

// cutTo moves the marks to the survivors, and begins a new boot.
func (r *Ring) cutTo(found survivors) {
	s := r.state
	s.head.store(r.area.salt, found.head)
	s.synced.store(r.area.salt, found.end)
	s.tail.store(r.area.salt, found.end)
	r.seenTail.Store(found.end.offset)
	s.bootEpoch.Store(s.epoch.Add(bootEpochStep))
	s.boots.Add(1)
}

func later(a, b position) position {
	if b.offset > a.offset {
		return b
	}
	return a
}

// wholeUntil returns the end of the last whole batch in the unbroken run of frames
// that starts at from. A frame from an earlier epoch than the one before it was
// left by a dead writer or an earlier cut, and ends the run.
func (r *Ring) wholeUntil(from, tail position) position {
	var payload []byte
	end, epoch := from, r.state.bootEpoch.Load()
	for at := from; at.offset < tail.offset; {
		h, ok := r.area.headerAt(at.offset, tail)
		if !ok || h.seq != at.seq || int32(h.epoch-epoch) < 0 {
			break
		}
		payload = r.area.copyOut(payload, at.offset+frameHeaderBytes, h.payloadBytes())
		if xxhash.Sum64(payload) != h.sum {
			break
		}
		at, epoch = h.after(at), h.epoch
		if !h.more() {
			end = at
		}
	}
	return end
}

func (r *Ring) keepTorn(from, to position) error {
	torn := r.area.copyOut(nil, from.offset, to.offset-from.offset)
	path := fmt.Sprintf("%s.torn-%d-%016x", r.path, from.seq, xxhash.Sum64(torn))
	if err := durable.PublishBytes(path, torn); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("keep the torn tail: %w", err)
	}
	return nil
}

// copyOut reads n bytes into buffer, which it grows as needed.
func (a area) copyOut(buffer []byte, offset, n uint64) []byte {
	buffer = slices.Grow(buffer[:0], int(n))[:n]
	a.read(offset, buffer)
	return buffer
}
