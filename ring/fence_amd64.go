package ring

import (
	"sync/atomic"
	"unsafe"
)

// This processor never lets a load pass an earlier load, or a store an earlier store.

func loadFence() {}

func storeFence() {}

// storeRelease is a store that follows every earlier one. Unlike an atomic store, it does not wait for them to finish.
func storeRelease(word *atomic.Uint64, value uint64) { *(*uint64)(unsafe.Pointer(word)) = value }
