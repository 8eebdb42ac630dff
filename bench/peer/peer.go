// Package peer puts Reel's ring and the logs that it is measured against behind one interface.
//
// Each is set up as the fastest that keeps the same promise: an append that has
// returned survives the death of the process, and nothing waits for the disk until Sync.
package peer

import (
	"context"
	"time"
)

// Log is a sequence of lines. Sync may overlap an Append, and nothing else may overlap.
type Log interface {
	// Append adds a line, which ends in its only newline.
	Append(line []byte) error
	// Sync puts every append on disk.
	Sync() error
	// Read visits lines that it has not visited before. It may stop before the last.
	Read(visit func(line []byte)) error
	// Wait returns when it is worth calling Read again.
	Wait(ctx context.Context) error
	// Release says that what was read is no longer needed.
	Release() error
	Close() error
}

// Kind is one way to keep a log.
type Kind struct {
	Name string
	// Create makes a log in an empty folder.
	Create func(dir string) (Log, error)
	// Join opens that log from another process. It is nil if only one may write.
	Join func(dir string) (Log, error)
}

// Others are the logs that the ring is measured against.
var Others = []Kind{File, SQLite, WAL, BigQueue, JetStream}

// polled completes a Log that cannot wake its reader and keeps all that it is given.
type polled struct{}

func (polled) Wait(ctx context.Context) error {
	time.Sleep(time.Millisecond)
	return ctx.Err()
}

func (polled) Release() error { return nil }
