package mend

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/reel/reel/ring/durable"
)

const (
	// quietTime is how long a file must go unchanged. Claude Code opens it only for each write.
	quietTime = 1500 * time.Millisecond
	quietPoll = 50 * time.Millisecond
)

// Original is a file that nothing is writing, and that is about to be replaced.
type Original struct {
	path string
	info fs.FileInfo
}

// Still returns the file if no process has it open for writing, and once it has stayed as it is for a moment.
func Still(path string) (*Original, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	o := &Original{path: path, info: info}
	until := time.Now().Add(quietTime - min(quietTime, max(0, time.Since(info.ModTime()))))
	for err = o.unchanged(path); err == nil && time.Now().Before(until); err = o.unchanged(path) {
		time.Sleep(quietPoll)
	}
	return o, err
}

func (o *Original) unchanged(name string) error {
	info, err := os.Stat(name)
	if err == nil && (!os.SameFile(info, o.info) || info.Size() != o.info.Size() || !info.ModTime().Equal(o.info.ModTime()) || openForWriting(name)) {
		return fmt.Errorf("%s is still being written; end its session first, or write a copy with -o", o.path)
	}
	return err
}

// Replace swaps in what fill writes, with the same mode and owner. The original
// stays beside it under a new name, which it returns. That is the same file and no
// copy, so a write that comes too late to be seen is kept too.
func (o *Original) Replace(fill func(io.Writer) error) (backup string, err error) {
	dir := filepath.Dir(o.path)
	temp, err := os.CreateTemp(dir, durable.TempPrefix)
	if err != nil {
		return "", err
	}
	defer os.Remove(temp.Name()) //nolint:errcheck // it is gone after a success
	if stat, ok := o.info.Sys().(*syscall.Stat_t); ok {
		_ = temp.Chown(int(stat.Uid), int(stat.Gid)) // only root can, and only root needs to
	}
	if err := fill(temp); err != nil {
		return "", errors.Join(err, temp.Close())
	}
	if err := errors.Join(temp.Chmod(o.info.Mode().Perm()), temp.Sync(), temp.Close(), o.unchanged(o.path)); err != nil {
		return "", err
	}
	backup = o.path + ".bak"
	for n := 2; ; n++ {
		if err = os.Link(o.path, backup); !errors.Is(err, fs.ErrExist) {
			break
		}
		backup = fmt.Sprintf("%s.bak.%d", o.path, n)
	}
	if err != nil {
		return "", err
	}
	if err := errors.Join(durable.SyncDir(dir), o.unchanged(o.path)); err != nil {
		return "", errors.Join(err, os.Remove(backup))
	}
	if err := os.Rename(temp.Name(), o.path); err != nil {
		return "", errors.Join(err, os.Remove(backup))
	}
	if o.unchanged(backup) != nil {
		err = fmt.Errorf("%s was written to as it was replaced; what came last is only in %s", o.path, backup)
	}
	return backup, errors.Join(err, durable.SyncDir(dir))
}
