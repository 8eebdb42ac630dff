// Package durable holds the file operations that Reel's stored formats rest on:
// publishing a new file, replacing an old one, and locking. A file appears whole or
// not at all, stays after a power cut, and is readable by its owner only.
//
//	err := durable.PublishBytes(path, content) // fails if the path is taken
//	lock, err := durable.LockDir(ctx, dir)     // held until lock.Close()
//
// Any number of goroutines and processes may call these at once.
package durable

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// TempPrefix begins the name of a file that Publish or Replace has not finished. A killed
// process can leave one behind.
const TempPrefix = ".reel-tmp-"

// ErrNotRegular reports a link, folder, pipe or device where a file should be.
var ErrNotRegular = errors.New("not a regular file")

// Publish creates the file at path with what fill writes. If the path is taken,
// it changes nothing and returns an error that matches fs.ErrExist.
//
// A publisher can be killed just before the file's name is durable, so another
// process that finds the file and depends on it must call SyncDir.
func Publish(path string, fill func(*os.File) error) error {
	dir := filepath.Dir(path)
	temp := filepath.Join(dir, TempPrefix+strconv.FormatUint(rand.Uint64(), 36))
	f, err := os.OpenFile(temp, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return named("create", path, err)
	}
	err = fill(f)
	if err == nil {
		err = f.Sync()
	}
	err = errors.Join(err, f.Close())
	if err == nil {
		err = syncAncestors(dir)
	}
	if err == nil {
		err = named("create", path, os.Link(temp, path))
	}
	err = errors.Join(err, os.Remove(temp))
	if err != nil {
		return err
	}
	return SyncDir(dir)
}

// PublishBytes is Publish for content that is already in memory.
func PublishBytes(path string, content []byte) error {
	return Publish(path, func(f *os.File) error {
		_, err := f.Write(content)
		return err
	})
}

// named puts path in the place of the temporary name, which means nothing to a user.
func named(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: errors.Unwrap(err)}
}

// syncAncestors makes dir's own name durable, and those above it on the same file
// system. Whoever made them may have been killed before syncing them. On macOS a bare
// fsync only reaches the drive's cache, which the SyncDir that follows then empties once.
func syncAncestors(dir string) error {
	dir, err := filepath.Abs(dir)
	var own, parent syscall.Stat_t
	err = cmp.Or(err, syscall.Stat(dir, &own))
	if err != nil {
		return &fs.PathError{Op: "stat", Path: dir, Err: err}
	}
	for err == nil && dir != "/" {
		dir = filepath.Dir(dir)
		if syscall.Stat(dir, &parent) == nil && parent.Dev != own.Dev {
			break
		}
		// Reel cannot have made a folder in one that is closed to it.
		err = syncDir(dir, fsync)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
			return nil
		}
	}
	return err
}

// SyncDir makes the creations and removals in dir durable.
func SyncDir(dir string) error { return syncDir(dir, (*os.File).Sync) }

func fsync(f *os.File) error {
	if err := syscall.Fsync(int(f.Fd())); err != nil {
		return &fs.PathError{Op: "sync", Path: f.Name(), Err: err}
	}
	return nil
}

func syncDir(dir string, sync func(*os.File) error) error {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	return errors.Join(sync(f), f.Close())
}

// MkdirAll creates dir and its missing parents. They are durable once a file is published there.
func MkdirAll(dir string) error { return os.MkdirAll(dir, 0o700) }

// OpenRegular opens path with the given os.OpenFile flags if it is a regular
// file. It follows no link in the last element and never waits on a pipe.
func OpenRegular(path string, flag int) (*os.File, fs.FileInfo, error) {
	fd, err := syscall.Open(path, flag|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0o600)
	if errors.Is(err, syscall.ELOOP) {
		err = ErrNotRegular
	}
	if err != nil {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	// A blocking descriptor keeps os.NewFile from starting the network poller,
	// which a one-shot process would pay for and never use.
	err = syscall.SetNonblock(fd, false)
	return regular(os.NewFile(uintptr(fd), path), err)
}

// OpenRegularIn opens a regular file for reading. No link leads it out of root.
func OpenRegularIn(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, named("open", filepath.Join(root.Name(), name), err)
	}
	return regular(f, nil)
}

// regular closes f and fails, unless err is nil and f is a regular file.
func regular(f *os.File, err error) (*os.File, fs.FileInfo, error) {
	info, statErr := f.Stat()
	err = errors.Join(err, statErr)
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: f.Name(), Err: ErrNotRegular}
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}
