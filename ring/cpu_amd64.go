package ring

// prefetch starts loading b into the cache, and never faults.
//
//go:noescape
func prefetch(b []byte)

// relax spends a moment off the memory bus.
func relax()
