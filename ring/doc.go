// Package ring is a circular log of opaque bytes in one memory-mapped file.
//
// Any number of processes append to it at once, and any of them may be killed at
// any instruction. Each frame gets the next sequence number, starting at 1. An
// append that returned survives the death of every process, and survives power
// loss once [Ring.Sync] has returned. A reader sees a frame, or a batch, whole or
// not at all.
//
// Space is reused only after [Ring.Release], unless the policy is [Overwrite].
// Package cursor releases on behalf of named readers.
//
// With [Options.ReadOnly], a ring can be read where nothing may be written.
//
// # Concurrency
//
// A [Ring] is safe for concurrent use. A [Reader] belongs to one goroutine.
//
// The append lock is one word of the mapping that holds its owner's id, so taking
// it needs no system call. Each writable Ring holds a kernel lock on a byte named by
// its id, and a contender takes the word over only when the kernel says that this
// byte is free. No clock or process id is involved. The file must be on a file
// system whose shared mappings are coherent: not NFS, FUSE or virtiofs.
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
