package ring

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/cespare/xxhash/v2"
)

// evictSlackBytes caps what Overwrite frees beyond its need, so that the head
// does not move on every append.
const evictSlackBytes = 32 << 10

// Append adds one frame and returns its sequence number. It allocates nothing.
// A writer of over 256 KiB between syncs makes no system call in the common case,
// and a quieter one writes through the file.
func (r *Ring) Append(payload []byte) (seq uint64, err error) {
	return r.AppendContext(context.Background(), payload)
}

// AppendBatch adds the payloads as consecutive frames, all or none, and returns
// the sequence number of the first. An empty batch returns 0.
func (r *Ring) AppendBatch(payloads [][]byte) (first uint64, err error) {
	return r.AppendContext(context.Background(), payloads...)
}

// AppendContext is AppendBatch for a caller who may give up. If ctx ends while it waits
// for space or for another writer, it returns the context's error and has added nothing.
func (r *Ring) AppendContext(ctx context.Context, payloads ...[]byte) (first uint64, err error) {
	if r.options.ReadOnly {
		return 0, r.named(ErrReadOnly)
	}
	var need uint64
	for _, p := range payloads {
		need += frameBytes(uint64(len(p)))
		if need > r.area.size() || len(p) > maxPayloadBytes {
			return 0, fmt.Errorf("%s: a frame or batch of at least %d bytes is %w of %d", r.path, need, ErrTooLarge, r.area.size())
		}
	}
	if need == 0 {
		return 0, nil
	}
	sum := xxhash.Sum64(payloads[0])

	holding, done := false, false
	defer func(previous bool) {
		debug.SetPanicOnFault(previous)
		if done {
			return
		}
		if p := recover(); p != nil {
			first, err = 0, r.abandon(p, holding)
		}
	}(debug.SetPanicOnFault(true))

	var start position
	fits := false
	if r.tryLock() {
		holding = true
		start, fits = r.roomFor(need)
	}
	if !fits {
		start, err = r.reserve(ctx, need, &holding)
		if err != nil {
			return 0, r.named(err)
		}
	}
	at := start
	epoch := r.state.epoch.Load()
	busy := r.staysBusy() || r.repace(need)
	if !busy { // a reader takes as long to wake as the file does to take the frame
		r.notify(&r.state.frameSignal)
	}
	for i, p := range payloads {
		if i > 0 {
			sum = xxhash.Sum64(p)
		}
		h := frameHeader{seq: at.seq, length: uint32(len(p)), epoch: epoch, sum: sum}
		if i < len(payloads)-1 {
			h.length |= moreBit
		}
		if busy || !r.writeFrame(at.offset, h, p) {
			r.area.putFrame(at.offset, h, p)
		}
		at = h.after(at)
	}
	r.state.tail.store(r.area.salt, at)
	holding = false
	r.unlock(&r.state.appendLock)

	if r.state.frameSignal.isArmed() {
		r.notify(&r.state.frameSignal)
	}
	if busy && r.endsTurn(start.offset, at.offset) {
		r.passTurn()
	} else if busy {
		r.prepare(start.offset, at.offset)
	}
	done = true
	return start.seq, nil
}

// abandon ends an append that faulted, and frees the lock if the header is still there.
func (r *Ring) abandon(panicked any, holding bool) error {
	if holding {
		_ = r.guarded(func() error { // the fault is reported below
			r.state.epoch.Add(1)
			r.unlock(&r.state.appendLock)
			return nil
		})
	}
	return r.faultError(panicked)
}

// roomFor returns the tail, and whether need bytes are free after it. It needs the lock.
func (r *Ring) roomFor(need uint64) (tail position, fits bool) {
	tail, intact := r.state.tail.loadLocked(r.area.salt)
	return tail, intact && tail.offset-r.state.head.offset() <= r.area.size()-need
}

// reserve returns the tail, with the lock held and need bytes free after it. The caller may be holding the lock already.
func (r *Ring) reserve(ctx context.Context, need uint64, holding *bool) (position, error) {
	var deadline time.Time
	for {
		if !*holding {
			if err := r.lock(ctx, r.pace.busy.Load()); err != nil {
				return position{}, err
			}
			*holding = true
		}
		tail, fits := r.roomFor(need)
		if fits {
			return tail, nil
		}
		b, err := r.bounds()
		if err == nil && r.options.WhenFull == Overwrite {
			err = r.evict(b, need)
			if err == nil {
				return tail, nil
			}
		}
		*holding = false
		r.unlock(&r.state.appendLock)
		if err == nil {
			err = r.awaitSpace(ctx, need, &deadline)
		}
		if err != nil {
			return position{}, err
		}
	}
}

// awaitSpace sets the deadline at the first wait, since others may take the space that it waited for.
func (r *Ring) awaitSpace(ctx context.Context, need uint64, deadline *time.Time) error {
	if r.options.WhenFull != Block {
		return ErrFull
	}
	if r.options.BlockTimeout > 0 {
		if deadline.IsZero() {
			*deadline = time.Now().Add(r.options.BlockTimeout)
		} else if time.Now().After(*deadline) {
			return ErrFull
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, *deadline, ErrFull)
		defer cancel()
	}
	err := r.await(ctx, &r.state.spaceSignal, func(b bounds) bool {
		return b.tail.offset-b.head.offset+need <= r.area.size()
	})
	if errors.Is(err, context.DeadlineExceeded) && errors.Is(context.Cause(ctx), ErrFull) {
		return ErrFull
	}
	return err
}

// evict moves the head until need bytes are free.
func (r *Ring) evict(b bounds, need uint64) error {
	head, size := b.head, r.area.size()
	want := min(size, need+min(size/256, evictSlackBytes))
	for searched := false; b.tail.offset-head.offset > size-want; {
		before, goal := head.offset, (b.tail.offset-(size-want))&^7
		// Each header is a miss of the cache, so it is quicker to look for one than to follow many.
		_, head, _ = r.area.step(head, b.tail)
		if !searched && head.offset+4*(head.offset-before) < goal {
			if next, found := r.area.search(goal, goal+evictSlackBytes/4, head, b.tail); found {
				head = next
			}
			searched = true
		}
	}
	// Recovery walks from the synced mark that is on disk. If that one is stale,
	// the frames after it must stay, or synced numbers would be given out again.
	if anchor := r.state.anchor.Load(); head.offset > anchor && b.synced.offset > anchor {
		if err := r.syncState(); err != nil {
			return err
		}
		r.state.anchor.Store(b.synced.offset)
	}
	r.state.head.store(r.area.salt, head)
	// A reader that sees the space reused must also see that the head has moved.
	storeFence()
	return nil
}
