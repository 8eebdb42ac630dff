package ring

import (
	"context"
	"time"
)

// With more busy writers than cores, the kernel often stops one that holds the append lock,
// and the rest spend their time on sleeping and waking. So a busy writer that meets a stopped
// one joins a queue. The first in it waits for a turn to end, and the others sleep in the
// kernel's order. While there is a queue, whoever ends a turn goes to its back.
//
// The queue only holds writers back. The append lock alone keeps them apart, so a writer
// may die anywhere in here, and a quiet one, such as a hook, does not queue at all.

const (
	// A turn ends at each multiple of turnBytes in the log, or after turnLimit. That
	// is long beside the cost of a switch, and gives 64 writers a turn in some 60 ms.
	turnBytes = 512 << 10
	turnLimit = 500 * time.Microsecond
	// queuePatience is how long a writer stays behind one that may have been stopped, or killed since.
	queuePatience = 100 * time.Millisecond
)

// endsTurn reports whether the append from start to end is the last of a turn that others wait for.
func (r *Ring) endsTurn(start, end uint64) bool {
	return start/turnBytes != end/turnBytes && r.state.queue.Load() != 0
}

// passTurn lets the first in the queue go.
func (r *Ring) passTurn() {
	r.pace.mustQueue.Store(true)
	r.state.turnOver.Store(1)
	r.wake(&r.state.turnOver, 1)
}

// awaitTurn returns when it is this writer's turn, or soon after the deadline.
func (r *Ring) awaitTurn(ctx context.Context, deadline time.Time) {
	r.awaitFront(ctx, deadline)
	r.sleepOn(&r.state.turnOver, 0, turnLimit)
	r.state.turnOver.Store(0)
	if !r.wake(&r.state.queue, 1) {
		r.state.queue.Store(0)
		r.wake(&r.state.queue, 1) // one may have come since
	}
}

// awaitFront returns when no live writer is ahead in the queue. One that is woken has been handed that place.
func (r *Ring) awaitFront(ctx context.Context, deadline time.Time) {
	queue := &r.state.queue
	for !queue.CompareAndSwap(0, r.owner) {
		first := queue.Load()
		if first == 0 {
			continue
		}
		isAlive, _ := r.alive(first & ownerMask) // the append lock meets the same error
		left := time.Until(deadline)
		if isAlive && left > 0 && ctx.Err() == nil {
			woken := r.sleepOn(queue, first, left)
			if woken && queue.Load() == 0 {
				continue
			}
		}
		queue.Store(r.owner)
		return
	}
}
