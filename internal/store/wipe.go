package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reel/reel/ring/durable"
)

// A writer that knew of no removal may put what that covers in a ring. The flusher wipes
// the ring once it has released those frames, and this mark outlasts one that is killed first.

func (s Store) wipeMark(log string) string { return s.path("wipes", log) }

// MarkWipeDue durably notes that the log's ring has something to wipe.
func (s Store) MarkWipeDue(log string) error {
	mark := s.wipeMark(log)
	if err := durable.MkdirAll(filepath.Dir(mark)); err != nil {
		return err
	}
	err := durable.PublishBytes(mark, nil)
	if errors.Is(err, fs.ErrExist) {
		return durable.SyncDir(filepath.Dir(mark))
	}
	return err
}

// IsWipeDue reports whether the mark is there.
func (s Store) IsWipeDue(log string) bool {
	_, err := os.Lstat(s.wipeMark(log))
	return err == nil
}

// MarkWiped takes the mark away.
func (s Store) MarkWiped(log string) error { return os.RemoveAll(s.wipeMark(log)) }
