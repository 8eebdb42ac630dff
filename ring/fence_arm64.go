package ring

import "sync/atomic"

// An atomic load here does not wait for earlier plain loads, and later plain
// stores do not wait for an atomic store. Frames are copied with plain ones.

// loadFence orders every earlier load before every later one.
func loadFence()

// storeFence orders every earlier store before every later one.
func storeFence()

func storeRelease(word *atomic.Uint64, value uint64) { word.Store(value) }
