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
	recordingHeap = heapBudget{usualBytes: 50 << 20, spareBytes: 8 << 20}
	// A flush that someone waits for takes a seventh longer within recordingHeap.
	catchingUpHeap = heapBudget{usualBytes: 64 << 20, spareBytes: 16 << 20}
	pullingHeap    = heapBudget{usualBytes: 140 << 20, spareBytes: 32 << 20}
	pagesHeap      = heapBudget{usualBytes: 88 << 20, spareBytes: 24 << 20}
)

// keep makes the collector work harder near the budget, instead of letting the heap double. GOMEMLIMIT overrides it.
func (b heapBudget) keep() {
	if os.Getenv("GOMEMLIMIT") == "" {
		b.follow()
	}
}

// fill is keep for a command that will reach the budget anyway. It spares the collections on the way there.
func (b heapBudget) fill() {
	b.keep()
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(-1)
	}
}

// follow moves the limit out of the way of what is live after each collection, since one below that would keep the collector running.
func (b heapBudget) follow() {
	liveBytes := runtimeBytes("/gc/heap/live:bytes")
	// The limit counts the runtime's own memory too.
	ownBytes := runtimeBytes("/memory/classes/total:bytes") - runtimeBytes("/memory/classes/heap/objects:bytes") -
		runtimeBytes("/memory/classes/heap/free:bytes") - runtimeBytes("/memory/classes/heap/released:bytes")
	debug.SetMemoryLimit(max(b.usualBytes, ownBytes+liveBytes+max(b.spareBytes, liveBytes/8)))
	garbage := new([16]*byte)
	runtime.AddCleanup(garbage, heapBudget.follow, b)
}

func runtimeBytes(name string) int64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64())
}
