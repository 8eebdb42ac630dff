package durable

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// lockPoll stands in for a wait in the kernel, which no context or deadline could end.
const lockPoll = 2 * time.Millisecond

// LockMode says whether a lock may have several holders.
type LockMode int

// The modes of a lock.
const (
	Shared    LockMode = syscall.LOCK_SH
	Exclusive LockMode = syscall.LOCK_EX
)

// ErrLocked reports that another holder has the lock.
var ErrLocked = errors.New("locked by another process")

// TryLock takes an advisory lock on f, or fails at once with ErrLocked.
// Closing the file frees the lock, and so does the end of the process.
func TryLock(f *os.File, mode LockMode) error { return flock(f, int(mode)|syscall.LOCK_NB) }

// Lock is TryLock, but waits. It fails with ErrLocked at the deadline, unless that
// is zero, and with the context's error when that ends.
func Lock(ctx context.Context, f *os.File, mode LockMode, deadline time.Time) error {
	if ctx.Done() == nil && deadline.IsZero() {
		return flock(f, int(mode))
	}
	for {
		err := TryLock(f, mode)
		expired := !deadline.IsZero() && time.Now().After(deadline)
		if !errors.Is(err, ErrLocked) || expired {
			return err
		}
		if ctx.Err() != nil {
			return &fs.PathError{Op: "lock", Path: f.Name(), Err: ctx.Err()}
		}
		time.Sleep(lockPoll)
	}
}

// LockDir creates dir if need be, and waits for an exclusive lock on it.
func LockDir(ctx context.Context, dir string) (*os.File, error) {
	if err := MkdirAll(dir); err != nil {
		return nil, err
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := Lock(ctx, f, Exclusive, time.Time{}); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func flock(f *os.File, how int) error {
	for {
		err := syscall.Flock(int(f.Fd()), how)
		switch {
		case err == nil:
			return nil
		case errors.Is(err, syscall.EINTR):
			continue
		case errors.Is(err, syscall.EWOULDBLOCK):
			err = ErrLocked
		}
		return &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
	}
}
