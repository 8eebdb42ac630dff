package ducklake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/reel/reel/ring/durable"
)

const lockPatience = 30 * time.Second

// Lock waits until no other Lake has called it, and holds until Unlock or Close. It is for
// callers whose next [Lake.Append] depends on the notes. Readers do not wait for it.
func (l *Lake) Lock(ctx context.Context) error {
	f, err := os.OpenFile(l.path(lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil {
		l.writer, err = await(ctx, f, durable.Exclusive)
	}
	return err
}

// Unlock undoes [Lake.Lock].
func (l *Lake) Unlock() {
	l.writer.Close()
	l.writer = nil
}

func lockFolder(ctx context.Context, dir string, mode durable.LockMode) (*os.File, error) {
	if err := durable.MkdirAll(dir); err != nil {
		return nil, err
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	return await(ctx, f, mode)
}

// await returns f once it is locked, or closes it.
func await(ctx context.Context, f *os.File, mode durable.LockMode) (*os.File, error) {
	err := durable.Lock(ctx, f, mode, time.Now().Add(lockPatience))
	if errors.Is(err, durable.ErrLocked) {
		err = fmt.Errorf("%s: another process has held it for %v; wait for that query or flusher, or end it", f.Name(), lockPatience)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// alone reports whether there was a moment at which no other Lake was open. If so,
// all that were open before the call have been closed.
func (l *Lake) alone(ctx context.Context) (bool, error) {
	err := durable.TryLock(l.folder, durable.Exclusive)
	alone := err == nil
	if alone || errors.Is(err, durable.ErrLocked) { // a failed attempt may have given up the shared lock too
		l.folder, err = await(ctx, l.folder, durable.Shared)
	}
	return alone, err
}
