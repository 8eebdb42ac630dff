package peer

import (
	"os"
	"path/filepath"
	"time"
)

// changedFiles syncs on behalf of a log that has no call for it.
type changedFiles struct {
	pattern string
	since   time.Time
}

func (c *changedFiles) Sync() error {
	const clockTick = 10 * time.Millisecond // a file's time can lag by this much
	began := time.Now()
	paths, err := filepath.Glob(c.pattern)
	if len(paths) == 0 {
		return &os.PathError{Op: "sync", Path: c.pattern, Err: os.ErrNotExist}
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = syncIfChanged(paths[i], c.since)
	}
	c.since = began.Add(-clockTick)
	return err
}

func syncIfChanged(path string, since time.Time) error {
	if info, err := os.Stat(path); err != nil || info.ModTime().Before(since) {
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return syncData(f)
}
