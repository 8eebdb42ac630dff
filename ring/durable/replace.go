package durable

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// lockPoll stands in for a wait in the kernel, which no context could end.
const lockPoll = 2 * time.Millisecond

// Replace puts what fill writes in the place of the file at path. After a power
// cut the path has the old file or the new one, whole.
func Replace(path string, fill func(*os.File) error) error {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, TempPrefix)
	if err != nil {
		return named("replace", path, err)
	}
	err = fill(temp)
	if err == nil {
		err = temp.Sync()
	}
	err = errors.Join(err, temp.Close())
	if err == nil {
		err = named("replace", path, os.Rename(temp.Name(), path))
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return SyncDir(dir)
}

// LockDir creates dir if need be, and waits until no other caller has it locked.
// Closing the file frees the lock, and so does the end of the process.
func LockDir(ctx context.Context, dir string) (*os.File, error) {
	if err := MkdirAll(dir); err != nil {
		return nil, err
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return f, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = ctx.Err()
		}
		if err != nil {
			return nil, errors.Join(&fs.PathError{Op: "lock", Path: dir, Err: err}, f.Close())
		}
		time.Sleep(lockPoll)
	}
}

// RemoveUnfinished deletes the temporary files in dir that are at least that old.
// With an age of 0, the caller must be the folder's only writer.
func RemoveUnfinished(dir string, age time.Duration) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), TempPrefix) {
			continue
		}
		info, statErr := entry.Info()
		if statErr == nil && (age == 0 || time.Since(info.ModTime()) >= age) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
