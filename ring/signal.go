package ring

import (
	"context"
	"math"
	"sync/atomic"
	"time"
)

const (
	// recheckInterval is how often a sleeper looks for itself. A writer can die between its commit and its
	// wake-up, and nothing announces that the file was deleted.
	recheckInterval = time.Second
	longSleep       = time.Minute
	// quietAppendLimit is more than a write through the file usually takes.
	quietAppendLimit = 50 * time.Microsecond
)

// signal lets processes sleep until something changes, at no cost to the side
// that changes it while nobody sleeps. Its low bit says that somebody does, and
// the rest counts wake-ups.
type signal struct{ word atomic.Uint32 }

func (s *signal) isArmed() bool { return s.word.Load()&1 != 0 }

func (r *Ring) notify(s *signal) {
	if seen := s.word.Load(); seen&1 != 0 && s.word.CompareAndSwap(seen, seen+1) {
		r.wake(&s.word, math.MaxInt32)
	}
}

// await sleeps on s until ready reports true or ctx ends.
func (r *Ring) await(ctx context.Context, s *signal, ready func(bounds) bool) error {
	defer context.AfterFunc(ctx, func() {
		_ = r.guarded(func() error { // the sleeper meets the same fault
			s.word.Or(1) // whoever cleared it may have died before waking anyone
			r.notify(s)
			return nil
		})
	})()
	for {
		armed := s.word.Or(1) | 1
		seen, err := r.bounds()
		if err != nil || ready(seen) {
			return err
		}
		if r.closed.Load() {
			return ErrClosed
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.sleep(s, armed, seen); err != nil {
			return err
		}
		r.outwaitAppend()
		if b, err := r.bounds(); err != nil || ready(b) {
			return err
		}
	}
}

// outwaitAppend spins while an append is under way, since a quiet writer wakes its readers as it begins.
func (r *Ring) outwaitAppend() {
	tail := r.state.tail.offset()
	for deadline := time.Now().Add(quietAppendLimit); r.state.appendLock.Load() != 0 && r.state.tail.offset() == tail; relax() {
		if time.Now().After(deadline) {
			return
		}
	}
}

// nap is one sleep in the kernel, which all who wait through a handle for the same change share.
type nap struct {
	signal *signal
	armed  uint32
	over   chan struct{}
	err    error
}

// sleep returns when s is notified, or once a check finds that the ring is not as it was seen.
func (r *Ring) sleep(s *signal, armed uint32, seen bounds) error {
	if n := r.nap.Load(); n != nil && n.signal == s && n.armed == armed {
		<-n.over
		return n.err
	}
	n := &nap{signal: s, armed: armed, over: make(chan struct{})}
	r.nap.Store(n)
	defer close(n.over)
	defer r.nap.CompareAndSwap(n, nil)
	if woken := r.sleepOn(&s.word, armed, recheckInterval); !woken {
		n.err = r.sleepLong(s, armed, seen)
	}
	return n.err
}

// sleepLong leaves the kernel's wait to another goroutine, and checks the ring meanwhile.
// Go's runtime spins for a while whenever such a wait begins, which would be most of an idle reader's cost.
func (r *Ring) sleepLong(s *signal, armed uint32, seen bounds) error {
	over := make(chan struct{})
	go func() {
		defer close(over)
		_ = r.guarded(func() error { // the check meets the same fault
			r.sleepOn(&s.word, armed, longSleep)
			return nil
		})
	}()
	for {
		if err := r.check(); err != nil {
			return err
		}
		hasMoved := r.state.tail.offset() != seen.tail.offset || r.state.head.offset() != seen.head.offset
		if hasMoved || s.word.Load() != armed {
			return nil
		}
		select {
		case <-over:
			return nil
		// On the second, so that all of a process's sleepers wake it once.
		case <-time.After(time.Until(time.Now().Truncate(recheckInterval).Add(recheckInterval))):
		}
	}
}

// Wait blocks until the ring has been given frame seq, or ctx ends. It sleeps in
// the kernel, and a writer in any process wakes it. A read-only handle polls.
func (r *Ring) Wait(ctx context.Context, seq uint64) error {
	return r.guarded(func() error {
		ready := func(b bounds) bool { return b.tail.seq > seq }
		if b, err := r.bounds(); err != nil || ready(b) {
			return err
		}
		if r.options.ReadOnly {
			return r.poll(ctx, ready)
		}
		return r.await(ctx, &r.state.frameSignal, ready)
	})
}
