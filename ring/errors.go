package ring

import (
	"errors"
	"fmt"
)

var (
	// ErrFull reports that unreleased frames leave no room for the append.
	ErrFull = errors.New("ring is full")
	// ErrTooLarge reports an append that even an empty ring could not hold.
	ErrTooLarge = errors.New("too large for the ring")
	// ErrStuck reports that a live writer kept the lock past Options.LockTimeout.
	ErrStuck = errors.New("ring is stuck: a stopped writer holds its lock")
	// ErrClosed reports use after Close.
	ErrClosed = errors.New("ring is closed")
	// ErrReadOnly reports a change through a handle that has Options.ReadOnly.
	ErrReadOnly = errors.New("ring is open read-only")
	// ErrReplaced reports that the path no longer leads to the mapped file.
	ErrReplaced = errors.New("ring was deleted or replaced while open")
	// ErrTruncated reports a file that is shorter than its header says, or a
	// part of the mapping that the disk could not supply.
	ErrTruncated = errors.New("ring file is truncated or unreadable")
	// ErrHeader reports a damaged header. The file is left as it is, for [Repair].
	ErrHeader = errors.New("ring header is damaged")
	// ErrVersion reports a format that only a later release can read.
	ErrVersion = errors.New("ring has a newer format; upgrade Reel")
)

// LappedError reports frames whose space was given up before the reader came to
// them. The reader goes on at the oldest frame that is left.
type LappedError struct {
	First  uint64 // sequence number of the first frame missed
	Missed uint64 // how many frames were missed
}

func (e *LappedError) Error() string {
	return fmt.Sprintf("reader was lapped: it missed %d frames, starting at %d", e.Missed, e.First)
}

// DamageError reports frames that fail their checksum. The reader goes on at the
// next good frame.
type DamageError struct {
	First uint64 // sequence number of the first frame lost
	Lost  uint64 // how many frames were lost
	Bytes []byte // a copy of the damaged part of the ring, or of its first 64 MiB
}

func (e *DamageError) Error() string {
	if e.Lost == 1 {
		return fmt.Sprintf("frame %d is damaged", e.First)
	}
	return fmt.Sprintf("frames %d to %d are damaged", e.First, e.First+e.Lost-1)
}
