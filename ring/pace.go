package ring

import (
	"sync/atomic"
	"unsafe"
)

// What an append costs is mostly the page fault that follows each sync. A busy writer
// spreads it over huge pages, or over many small ones at once. But a store dirties a
// whole page, so that a sync would write 2 MiB for one small frame: a quiet writer
// goes through the file, where the kernel keeps track of each block.

const (
	// busyBytes between two syncs make a writer busy.
	busyBytes = 256 << 10
	// faultAheadBytes is how much a busy writer makes writable in one system call.
	faultAheadBytes = 256 << 10
	// An append has the bytes that lie this far past it, and at most so many, brought into the cache.
	prefetchGapBytes = 1 << 10
	maxPrefetchBytes = 2 << 10
	// hugeBytes at the start of the file keep small pages, since every append dirties the header.
	hugeBytes = 2 << 20
)

// pace is what a handle knows of its own rate. The append lock orders the changes.
type pace struct {
	synced   atomic.Uint64 // the synced offset when last seen
	ownBytes atomic.Uint64 // appended since then, for as long as the handle is quiet
	busy     atomic.Bool
	advised  atomic.Bool
	// writableEnd is how far it has faulted ahead. Each process has to, since each has its own page table.
	writableEnd atomic.Uint64
	// mustQueue is true from the end of its turn until its next append.
	mustQueue atomic.Bool
}

// staysBusy reports whether the handle is busy, and there has been no sync since it found that out.
func (r *Ring) staysBusy() bool {
	return r.pace.busy.Load() && r.pace.synced.Load() == r.state.synced.offset()
}

// repace works out whether the handle is busy, with need more bytes.
func (r *Ring) repace(need uint64) (busy bool) {
	p, synced := &r.pace, r.state.synced.offset()
	if before := p.synced.Swap(synced); before != synced {
		p.busy.Store(p.busy.Load() && synced-before >= busyBytes)
		p.ownBytes.Store(0)
	}
	if p.ownBytes.Add(need) >= busyBytes {
		p.busy.Store(true)
		if len(r.mapping) > hugeBytes && !p.advised.Swap(true) {
			adviseHuge(r.mapping[hugeBytes:])
		}
	}
	return p.busy.Load()
}

// writeFrame is putFrame through the file. If it reports false, the frame is still to be put.
func (r *Ring) writeFrame(offset uint64, h frameHeader, payload []byte) bool {
	n, start := frameBytes(uint64(len(payload))), r.area.index(offset)
	if !quietWrites || start+n > r.area.size() {
		return false
	}
	// A write would make a file that was cut short grow again, where a look at its end faults.
	atomic.LoadUint32((*uint32)(unsafe.Pointer(&r.mapping[len(r.mapping)-4])))
	var b [blockBytes]byte
	r.area.encodeHeader((*[frameHeaderBytes]byte)(b[:]), offset, h)
	write := func(part []byte, at uint64) bool {
		_, err := r.file.WriteAt(part, int64(dataOffset+start+at))
		return err == nil
	}
	if n <= blockBytes {
		copy(b[frameHeaderBytes:], payload)
		return write(b[:n], 0)
	}
	return write(b[frameHeaderBytes:][:8], n-8) && write(b[:frameHeaderBytes], 0) && write(payload, frameHeaderBytes)
}

// prepare readies the space after an append for the next ones.
func (r *Ring) prepare(start, end uint64) {
	if r.pace.writableEnd.Load() <= end {
		r.faultAhead(end)
	}
	// The unlock waits for every store before it, so it would otherwise wait for memory.
	if next, contiguous := r.area.view(end+prefetchGapBytes, min(end-start, maxPrefetchBytes)); contiguous {
		prefetch(next)
	}
}

func (r *Ring) faultAhead(offset uint64) {
	n := faultAheadBytes - offset%faultAheadBytes
	before := r.pace.writableEnd.Swap(offset + n)
	r.passed(before-min(before, 1), offset)
	// Pages that no sync has cleaned since the last lap are still writable.
	if offset-r.state.synced.offset() < r.area.size() {
		r.area.populate(offset, n)
	}
}
