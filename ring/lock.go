package ring

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	sleepersBit = 1 << 31 // set in a lock word while a contender may be asleep on it
	ownerMask   = sleepersBit - 1
	// ownerBase is where the bytes that owners lock begin, far past any file's end.
	ownerBase = 1 << 48
	// repairByte is the byte that a repair locks. It is no owner's.
	repairByte = ownerBase - 1

	lockSpins = 200
	// A dead owner wakes nobody, so a sleeper asks the kernel again after this long.
	livenessInterval = 5 * time.Millisecond
)

var (
	errNeedless  = errors.New("another has done the work")
	errRepairing = errors.New("another repair is running")
)

func ownerByte(owner uint32) *unix.Flock_t {
	return &unix.Flock_t{Type: unix.F_WRLCK, Start: ownerBase + int64(owner), Len: 1}
}

// lockForRepair keeps other repairs out until file is closed. It must not use flock:
// macOS treats that as a lock on every byte, which conflicts with each owner's.
func lockForRepair(file *os.File) error {
	request := unix.Flock_t{Type: unix.F_WRLCK, Start: repairByte, Len: 1}
	err := unix.FcntlFlock(file.Fd(), setFileLock, &request)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return errRepairing
	}
	return err
}

// claimOwner picks an id that no live handle has and no dead one left in a lock.
func (r *Ring) claimOwner() (err error) {
	for range 16 {
		r.owner = rand.Uint32N(ownerMask) + 1
		if r.owner == r.state.appendLock.Load()&ownerMask || r.owner == r.state.syncLock.Load()&ownerMask {
			continue
		}
		err = r.control(func(fd uintptr) error { return unix.FcntlFlock(fd, setFileLock, ownerByte(r.owner)) })
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
			break
		}
	}
	return err
}

func (r *Ring) alive(owner uint32) (bool, error) {
	if owner == r.owner {
		return true, nil
	}
	probe := ownerByte(owner)
	err := r.control(func(fd uintptr) error { return unix.FcntlFlock(fd, getFileLock, probe) })
	return probe.Type != unix.F_UNLCK, err
}

// spinFor tries for a moment to take a lock word.
func (r *Ring) spinFor(word *atomic.Uint32) (taken bool) {
	for range lockSpins {
		if word.Load() == 0 && word.CompareAndSwap(0, r.owner) {
			return true
		}
		relax()
	}
	return false
}

// acquire takes a lock word, and reports whether it took it from a dead owner.
// It gives up with errNeedless once needless, if that is set, reports true.
func (r *Ring) acquire(ctx context.Context, word *atomic.Uint32, patience time.Duration, needless func() bool) (tookOver bool, err error) {
	var slept uint32
	for deadline := time.Now().Add(patience); ; {
		seen := word.Load()
		if needless != nil && needless() {
			return false, errNeedless
		}
		held := seen != 0
		if held {
			held, err = r.alive(seen & ownerMask)
			if err != nil {
				return false, err
			}
		}
		left := time.Until(deadline)
		switch {
		// An unlock wakes only one, so whoever has slept must see that the next is woken too.
		case !held && word.CompareAndSwap(seen, r.owner|seen&sleepersBit|slept):
			return seen != 0, nil
		case ctx.Err() != nil:
			return false, ctx.Err()
		case left <= 0:
			return false, ErrStuck
		case held && word.CompareAndSwap(seen, seen|sleepersBit):
			r.sleepOn(word, seen|sleepersBit, min(left, livenessInterval))
			slept = sleepersBit
		}
	}
}

func (r *Ring) unlock(word *atomic.Uint32) { r.unlockTo(word, 1) }

func (r *Ring) unlockTo(word *atomic.Uint32, sleepers int) {
	if word.Swap(0)&sleepersBit != 0 {
		r.wake(word, sleepers)
	}
}

// tryLock takes the append lock if nothing stands in the way.
func (r *Ring) tryLock() bool {
	return !r.pace.mustQueue.Load() && r.state.appendLock.CompareAndSwap(0, r.owner)
}

// lock takes the append lock. A writer that takesTurns may have to queue first.
func (r *Ring) lock(ctx context.Context, takesTurns bool) error {
	word := &r.state.appendLock
	mustQueue := r.pace.mustQueue.Swap(false) && takesTurns
	if !mustQueue && (word.CompareAndSwap(0, r.owner) || r.spinFor(word)) {
		return nil
	}
	patience := r.options.LockTimeout
	if takesTurns {
		began := time.Now()
		r.awaitTurn(ctx, began.Add(min(patience/2, queuePatience)))
		patience -= min(time.Since(began), patience/2)
		if r.spinFor(word) {
			return nil
		}
	}
	tookOver, err := r.acquire(ctx, word, patience, nil)
	if tookOver {
		// The dead owner may have left part of a batch past the tail.
		r.state.epoch.Add(1)
	}
	return err
}

// locked runs f under the append lock, which also guards every mark.
func (r *Ring) locked(f func() error) error {
	if err := r.lock(context.Background(), false); err != nil {
		return err
	}
	defer r.unlock(&r.state.appendLock)
	return f()
}
