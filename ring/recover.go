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
	s, salt := r.state, r.area.salt
	if boot != 0 && s.bootID.Load() == boot {
		return nil
	}
	b, err := r.bounds()
	if err != nil {
		return err
	}
	floor, intact := s.floor.load(salt)
	if !intact || floor.offset > b.tail.offset {
		return ErrHeader
	}
	head := later(b.head, floor)
	end := r.wholeUntil(later(head, b.synced), b.tail)
	if end != b.tail {
		if err := r.keepTorn(end, b.tail); err != nil {
			return err
		}
	}
	s.kept[s.boots.Load()%keptBoots].Store(end.seq - 1)
	if err := errors.Join(r.syncFile(), durable.SyncDir(filepath.Dir(r.path))); err != nil {
		return err
	}
	s.head.store(salt, head)
	s.synced.store(salt, end)
	s.tail.store(salt, end)
	r.seenTail.Store(end.offset)
	s.bootEpoch.Store(s.epoch.Add(bootEpochStep))
	s.boots.Add(1)
	if err := r.syncState(); err != nil {
		return err
	}
	s.anchor.Store(end.offset)
	s.bootID.Store(boot)
	return nil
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
		if at, epoch = h.after(at), h.epoch; !h.more() {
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
