package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapBudget is what the heap of a command that runs for long may take. The program's code takes 30 to 40 MB more.
type heapBudget struct {
	// usualBytes is the most while little is live, and spareBytes the least room that is left beyond what is.
	usualBytes, spareBytes int64
}

var (
	recordingHeap = heapBudget{usualBytes: 46 << 20, spareBytes: 8 << 20}
	pullingHeap   = heapBudget{usualBytes: 140 << 20, spareBytes: 32 << 20}
	pagesHeap     = heapBudget{usualBytes: 96 << 20, spareBytes: 32 << 20}
)

// keep makes the collector work harder near the budget, instead of letting the heap double. GOMEMLIMIT overrides it.
func (b heapBudget) keep() {
	if os.Getenv("GOMEMLIMIT") == "" {
		b.follow()
	}
}

// follow moves the limit out of the way of what is live after each collection, since one below that would keep the collector running.
func (b heapBudget) follow() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	liveBytes := int64(live[0].Value.Uint64())
	debug.SetMemoryLimit(max(b.usualBytes, liveBytes+max(b.spareBytes, liveBytes/8)))
	garbage := new([16]*byte)
	runtime.AddCleanup(garbage, heapBudget.follow, b)
}
