package ring

import (
	"sync/atomic"
	"time"
)

// maxGathering is the longest that a sync waits for others to join it.
const maxGathering = 2 * time.Millisecond

// gathering lets callers who sync again and again share each flush among them all. Left alone they fall
// into two halves, one of which appends while the other's flush runs. So a flush first waits until
// as many have come back as the last one served. A lone caller is that many, and does not wait.
//
// These are hints, and any value is safe.
type gathering struct {
	arrivals   atomic.Uint32 // counts the calls that needed a flush
	served     atomic.Uint32 // arrivals when the last flush began
	goal       atomic.Uint32 // arrivals once those that it served are back
	tookMicros atomic.Uint32 // how long it took
}

func (r *Ring) joinGathering() {
	g := &r.state.gathering
	arrivals := g.arrivals.Add(1)
	if arrivals == g.goal.Load() && r.state.syncLock.Load() != 0 {
		r.wake(&g.arrivals, 1)
	}
}

// awaitGathering waits no longer than four flushes take. It needs the sync lock.
func (r *Ring) awaitGathering() {
	g := &r.state.gathering
	deadline := time.Now().Add(min(4*time.Duration(g.tookMicros.Load())*time.Microsecond, maxGathering))
	for {
		arrivals := g.arrivals.Load()
		left := time.Until(deadline)
		if int32(g.goal.Load()-arrivals) <= 0 || left <= 0 {
			return
		}
		r.sleepOn(&g.arrivals, arrivals, left)
	}
}

// noteFlush records a flush that began at that time, when there had been so many arrivals.
func (g *gathering) noteFlush(began time.Time, arrivals uint32) {
	served := arrivals - g.served.Swap(arrivals)
	g.goal.Store(g.arrivals.Load() + served)
	g.tookMicros.Store(uint32(min(time.Since(began), maxGathering).Microseconds()))
}
