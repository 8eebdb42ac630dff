// Package swap replaces a file that is a person's or an agent's, whole or not at all.
package swap

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/reel/reel/ring/durable"
)

// File puts what fill writes in the place of the file at path, with the mode and owner
// in like. Ready is asked at the last moment, and its error leaves the file as it is.
func File(path string, like fs.FileInfo, fill func(io.Writer) error, ready func() error) error {
	temp, err := os.CreateTemp(filepath.Dir(path), durable.TempPrefix)
	if err != nil {
		return fmt.Errorf("cannot replace %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(temp.Name()) //nolint:errcheck // it is gone after a success
	if stat, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = temp.Chown(int(stat.Uid), int(stat.Gid)) // only root can, and only root needs to
	}
	if err := fill(temp); err != nil {
		return errors.Join(err, temp.Close())
	}
	if err := errors.Join(temp.Chmod(like.Mode().Perm()), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := ready(); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return fmt.Errorf("cannot replace %s: %w", path, errors.Unwrap(err))
	}
	return durable.SyncDir(filepath.Dir(path))
}
