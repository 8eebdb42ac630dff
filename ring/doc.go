// Package ring is a circular log of opaque bytes in one memory-mapped file.
//
// Any number of processes append to it at once, with no server, and any of them may be
// killed at any instruction. Each frame gets the next sequence number, starting at 1.
// A reader sees a frame, or a batch, whole or not at all.
//
// # Usage
//
//	r, err := ring.Open("events.ring", ring.Options{}) // creates 64 MiB if there is none
//	defer r.Close()
//	seq, err := r.Append([]byte("hello"))
//	err = r.Sync()
//	for frame, err := range r.Frames(0) { ... }      // up to the tail
//	for frame, err := range r.Follow(ctx, 0) { ... } // and whatever any process adds
//
// An append that has returned survives the death of every process. It survives power
// loss once [Ring.Sync] has returned.
//
// Space is reused only after [Ring.Release], so a ring that nobody releases fills up.
// [Options.WhenFull] says whether an append then fails, waits or overwrites. Package
// cursor keeps each reader's position across restarts, and releases for it.
//
// With [Options.ReadOnly], a ring can be read where nothing may be written.
//
// # Costs
//
// A busy writer's append is a checksum and a copy, with no allocation and rarely a system call.
// Sync waits for the disk once, and Release up to twice. One such wait takes as long as a thousand
// appends, so call them for many frames at a time. Processes that sync at once share one flush.
//
// # Concurrency
//
// A [Ring] is safe for concurrent use. A [Reader] belongs to one goroutine. A context
// can end the wait for a frame, for space or for another writer: see [Reader.Await] and [Ring.AppendContext].
//
// The append lock is one word of the mapping that holds its owner's id, so taking
// it needs no system call. Each writable Ring holds a kernel lock on a byte named by
// its id, and a contender takes the word over only when the kernel says that this
// byte is free. No clock or process id is involved. Busy writers that get in each
// other's way take turns of about 512 KiB, in the order that they came.
//
// It runs on Linux and macOS. The file must be on a file system whose shared mappings
// are coherent: not NFS, FUSE or virtiofs.
//
// # Layout
//
// Integers are little-endian. docs/format.md has every offset.
//
//	0          4096       8192       12288    16384
//	| identity | state    | identity | unused | frames, wrapping at the end ...
//
//	0     8        12      16            24    32
//	| seq | length | epoch | payload sum | tag | payload | zeros to a multiple of 8
package ring
