package ring

import (
	"math"
	"sync"
	"testing"
	"time"
)

func TestADeadWriterHoldsUpNoQueue(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	dead := open(t, r.Path(), Options{})
	r.state.queue.Store(dead.owner)
	must(t, dead.Close())
	r.awaitTurn(t.Context(), time.Now().Add(time.Hour))
	if first := r.state.queue.Load(); first != 0 {
		t.Errorf("the queue still has %d", first)
	}
}

func TestAStoppedWriterInTheQueueFailsNoAppend(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4 << 20, LockTimeout: 20 * time.Millisecond})
	stopped := open(t, r.Path(), Options{})
	r.state.queue.Store(stopped.owner)
	for range 3 * turnBytes / 4096 {
		_, err := r.Append(make([]byte, 4096))
		must(t, err)
	}
	if first := r.state.queue.Load(); first != 0 {
		t.Errorf("the queue still has %d", first)
	}
}

func TestWritersThatTakeTurnsLoseNothing(t *testing.T) {
	const writers, each = 8, 400
	r := fresh(t, Options{SizeBytes: 16 << 20})
	var wg sync.WaitGroup
	for n := range byte(writers) {
		writer := open(t, r.Path(), Options{})
		wg.Go(func() {
			payload := make([]byte, 4096)
			payload[0] = n
			for i := range each {
				writer.pace.mustQueue.Store(i%50 == 0)
				if _, err := writer.Append(payload); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	counts := map[byte]int{}
	for _, frame := range readAll(t, r) {
		counts[frame.Payload[0]]++
	}
	for n := range byte(writers) {
		if counts[n] != each {
			t.Errorf("writer %d has %d frames", n, counts[n])
		}
	}
}

func TestALoneSyncExpectsNobodyElse(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	g := &r.state.gathering
	g.goal.Store(math.MaxInt32) // as a sandbox may leave them
	g.tookMicros.Store(math.MaxUint32)
	for range 3 {
		add(t, r, "a", "b")
		must(t, r.Sync())
		if awaited := g.goal.Load() - g.arrivals.Load(); awaited != 1 {
			t.Fatalf("the next sync would wait for %d callers", awaited)
		}
	}
}
