package capture

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/reel/reel/internal/spool"
)

const (
	// tidiedName is an empty file, whose time is that of the last tidying.
	tidiedName   = "last.tidied"
	tidyInterval = 7 * 24 * time.Hour
	// staleAge is how long a checkpoint outlasts its last capture if its file is gone. Should that come back, it is recorded again.
	staleAge = 90 * 24 * time.Hour
)

// Tidy drops the checkpoints of files that are long gone, so that there are about as many as the agents have files.
// It does so once a week. The spool must be the home's own.
func Tidy(sp spool.Spool) error {
	mark := filepath.Join(sp.CheckpointDir(), tidiedName)
	if info, err := os.Lstat(mark); err == nil && time.Since(info.ModTime()).Abs() < tidyInterval {
		return nil
	}
	keys := checkpointKeys(sp)
	if len(keys) == 0 {
		return nil
	}
	var errs []error
	for _, key := range keys {
		path := filepath.Join(sp.CheckpointDir(), key)
		if isStale(path) {
			errs = append(errs, os.RemoveAll(path+backupsSuffix), os.RemoveAll(path))
		}
	}
	return errors.Join(append(errs, relistPaths(sp), os.RemoveAll(mark), appendTo(mark, ""))...)
}

// isStale keeps the checkpoint of a path that a file has moved away from, since a new file there needs another id.
func isStale(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || time.Since(info.ModTime()) < staleAge {
		return false
	}
	state := loadCheckpoint(path)
	return state.Departures == 0 && isGone(state.Path)
}
