package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// ReplaceOptions vary a replacement. The zero value makes a durable, private file.
type ReplaceOptions struct {
	// Like, if set, has the mode and owner that the new file gets.
	Like fs.FileInfo
	// Ready, if set, is called just before the rename. Its error leaves the old file in place.
	Ready func() error
	// NoSync is for caches. Readers still see a whole file, but a power cut may leave neither.
	NoSync bool
}

// Replace puts what fill writes in the place of the file at path. After a power
// cut the path has the old file or the new one, whole.
func Replace(path string, fill func(*os.File) error) error {
	return ReplaceWith(path, ReplaceOptions{}, fill)
}

// ReplaceWith is Replace with options.
func ReplaceWith(path string, options ReplaceOptions, fill func(*os.File) error) error {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, TempPrefix)
	if err != nil {
		return named("replace", path, err)
	}
	err = fill(temp)
	if err == nil && options.Like != nil {
		err = copyAttributes(temp, options.Like)
	}
	if err == nil && !options.NoSync {
		err = temp.Sync()
	}
	err = errors.Join(err, temp.Close())
	if err == nil && options.Ready != nil {
		err = options.Ready()
	}
	if err == nil {
		err = named("replace", path, os.Rename(temp.Name(), path))
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	if options.NoSync {
		return nil
	}
	return SyncDir(dir)
}

func copyAttributes(f *os.File, like fs.FileInfo) error {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid)) // only root can, and only root needs to
	}
	return f.Chmod(like.Mode().Perm())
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
