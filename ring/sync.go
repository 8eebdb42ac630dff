package ring

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"time"

	"github.com/reel/reel/ring/durable"
)

// syncPatience is how long Sync waits to share another's sync before it does its own.
const syncPatience = time.Second

// Sync puts on disk every append that has returned, in any process. Callers that
// overlap share one disk flush.
func (r *Ring) Sync() error {
	if r.options.ReadOnly {
		return r.named(ErrReadOnly)
	}
	return r.guarded(func() error {
		b, err := r.bounds()
		if err != nil {
			return err
		}
		if err := r.syncTo(b.tail.offset); err != nil {
			return err
		}
		return r.check()
	})
}

func (r *Ring) syncTo(offset uint64) error {
	if r.state.synced.offset() >= offset {
		return nil
	}
	r.joinGathering()
	// The sync lock only saves work, so a stopped holder must not be an error.
	// Those whom a sync covered leave together, and their next appends share the next.
	isSynced := func() bool { return r.state.synced.offset() >= offset }
	if _, err := r.acquire(context.Background(), &r.state.syncLock, syncPatience, isSynced); err == nil {
		defer r.unlockTo(&r.state.syncLock, math.MaxInt32)
		if !isSynced() {
			r.awaitGathering()
		}
	}
	began := time.Now()
	arrivals := r.state.gathering.arrivals.Load()
	b, err := r.bounds()
	if err != nil || b.synced.offset >= offset {
		return err
	}
	if b.synced.offset == 0 { // the ring's creator may not have lived to sync its name
		if err := durable.SyncDir(filepath.Dir(r.path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := r.syncFile(); err != nil {
		// Linux reports a failed write once, and then counts the pages as clean.
		// Dirty again, they make the next sync try again too.
		from := max(b.synced.offset, b.head.offset)
		r.area.populate(from, b.tail.offset-from)
		return fmt.Errorf("sync: %w", err)
	}
	r.state.gathering.noteFlush(began, arrivals)
	return r.locked(func() error {
		if r.state.synced.offset() < b.tail.offset {
			r.state.synced.store(r.area.salt, b.tail)
		}
		r.state.anchor.Store(max(r.state.anchor.Load(), b.synced.offset))
		return nil
	})
}

// Release gives up every frame up to and including seq, so that writers can reuse
// the space. Call it only once those frames are durable elsewhere.
func (r *Ring) Release(seq uint64) error {
	if r.options.ReadOnly {
		return r.named(ErrReadOnly)
	}
	return r.guarded(func() error {
		b, err := r.bounds()
		if err != nil || seq < b.head.seq {
			return err
		}
		to := r.area.seek(b.head, b.tail, min(seq, b.tail.seq-1)+1)
		r.passed(b.head.offset, to.offset)
		if err := r.syncTo(to.offset); err != nil {
			return err
		}
		// The disk must know before the space is reused, or a power cut would
		// leave a head that points at what looks like damage.
		if err := r.advance(&r.state.floor, to); err != nil {
			return err
		}
		if err := r.syncState(); err != nil {
			return fmt.Errorf("sync: %w", err)
		}
		defer r.notify(&r.state.spaceSignal)
		return r.advance(&r.state.head, to)
	})
}

func (r *Ring) advance(m *mark, to position) error {
	return r.locked(func() error {
		if m.offset() < to.offset {
			m.store(r.area.salt, to)
		}
		return nil
	})
}
