//go:build !amd64 && !arm64

package ring

import "sync/atomic"

var fenceWord atomic.Uint32

func loadFence() { fullFence() }

func storeFence() { fullFence() }

// fullFence orders every earlier access before every later one. The first
// operation releases the earlier ones, and the second acquires for the later.
func fullFence() {
	fenceWord.Add(1)
	fenceWord.Add(1)
}

func storeRelease(word *atomic.Uint64, value uint64) { word.Store(value) }
