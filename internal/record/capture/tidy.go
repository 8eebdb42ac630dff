package capture

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring/durable"
)

const (
	// tidiedName is an empty file, whose time is that of the last tidying.
	tidiedName   = "last.tidied"
	tidyInterval = 7 * 24 * time.Hour
	// staleAge is how long a checkpoint stays once its file has been found missing. Should that come back later, it is recorded again.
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
	lock, err := lockLists(sp)
	if err != nil {
		return err
	}
	defer lock.Close()
	var errs []error
	for _, key := range keys {
		errs = append(errs, tidyCheckpoint(filepath.Join(sp.CheckpointDir(), key)))
	}
	errs = append(errs, relistPaths(sp))
	errs = append(errs, os.RemoveAll(mark))
	errs = append(errs, appendTo(mark, ""))
	return errors.Join(errs...)
}

// lockLists keeps one who makes the lists of paths again from putting back what another has just taken out.
func lockLists(sp spool.Spool) (*os.File, error) {
	return durable.LockDir(context.Background(), sp.CheckpointDir())
}

// tidyCheckpoint keeps that of a path that a file has moved away from, since a new file there needs another id.
func tidyCheckpoint(path string) error {
	file, info, err := durable.OpenRegular(path, os.O_RDWR)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := durable.TryLock(file, durable.Exclusive); err != nil {
		return nil // it is in use
	}
	f := checkpointFile{file}
	state := f.load()
	isMissing := isGone(state.Path)
	switch {
	case state.Path == "" || state.Departures > 0:
		return nil
	case isMissing != state.Missing:
		state.Missing = isMissing
		return f.save(state)
	case isMissing && time.Since(info.ModTime()) >= staleAge:
		return errors.Join(os.RemoveAll(path+backupsSuffix), os.Remove(path))
	default:
		return nil
	}
}
