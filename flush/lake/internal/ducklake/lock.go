package ducklake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/reel/reel/ring/durable"
)

const (
	// lockPoll stands in for a wait in the kernel, which no context could end.
	lockPoll     = 2 * time.Millisecond
	lockPatience = 30 * time.Second
)

// Lock waits until no other Lake has called it, and holds until Close. It is for
// callers whose next [Lake.Append] depends on the notes. Readers do not wait for it.
func (l *Lake) Lock(ctx context.Context) error {
	f, err := os.OpenFile(l.path(lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil {
		l.writer, err = await(ctx, f, syscall.LOCK_EX)
	}
	return err
}

func (l *Lake) unlock() {
	l.writer.Close()
	l.writer = nil
}

func lockFolder(ctx context.Context, dir string, how int) (*os.File, error) {
	if err := durable.MkdirAll(dir); err != nil {
		return nil, err
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	return await(ctx, f, how)
}

// await returns f once it is locked, or closes it.
func await(ctx context.Context, f *os.File, how int) (*os.File, error) {
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(lockPoll) {
		locked, err := tryLock(f, how)
		if locked {
			return f, nil
		}
		if err == nil && time.Now().After(deadline) {
			err = fmt.Errorf("%s: another process has held it for %v; wait for that query or flusher, or end it", f.Name(), lockPatience)
		}
		err = errors.Join(err, ctx.Err())
		if err != nil {
			f.Close()
			return nil, err
		}
	}
}

func tryLock(f *os.File, how int) (bool, error) {
	err := syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB)
	if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
		return false, &os.PathError{Op: "lock", Path: f.Name(), Err: err}
	}
	return err == nil, nil
}

// alone reports whether there was a moment at which no other Lake was open. If so,
// all that were open before the call have been closed.
func (l *Lake) alone(ctx context.Context) (bool, error) {
	alone, err := tryLock(l.folder, syscall.LOCK_EX)
	if err == nil { // a failed attempt may have given up the shared lock too
		l.folder, err = await(ctx, l.folder, syscall.LOCK_SH)
	}
	return alone, err
}
