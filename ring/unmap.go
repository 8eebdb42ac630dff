package ring

import "golang.org/x/sys/unix"

// A ring that has gone round is all in its process's page table, and counts as that process's memory. The pages
// are the file's, so to take them out loses nothing. Whoever needs one again has it back from the kernel's cache.

// mappedBytes is how far a reader or a writer goes before all frames are taken out.
const mappedBytes = 4 << 20

// passed is told that whoever was at one offset has gone on to another.
func (r *Ring) passed(from, to uint64) {
	if r.options.LowMemory && from/mappedBytes != to/mappedBytes {
		// The header stays, since a read-only handle may have a private copy of it. This is only a hint.
		_ = unix.Madvise(r.area.bytes, unix.MADV_DONTNEED)
	}
}
