package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/reel/reel/ring/durable"
)

const (
	lockName  = "flusher.lock"
	storeName = "store"
	// storeFormat starts the file that names a store, and carries its version.
	storeFormat = "reel-store-1 "
)

var (
	// ErrBusy reports that another process holds the flusher's lock.
	ErrBusy = errors.New("a flusher is already running")
	// ErrForeign reports a spool that drains into some other store.
	ErrForeign = errors.New("spool belongs to another store")
)

// Lock is the right to drain a spool. The kernel frees it when its holder dies.
type Lock struct{ file *os.File }

func (s Spool) flock(flag, how int) (*os.File, error) {
	f, _, err := durable.OpenRegular(s.path(lockName), flag)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = ErrBusy
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", s, err), f.Close())
	}
	return f, nil
}

// Lock takes the flusher's lock for the store with that id, which the spool names
// from then on. It does not wait.
func (s Spool) Lock(storeID string) (*Lock, error) {
	if err := durable.MkdirAll(string(s)); err != nil {
		return nil, err
	}
	if err := s.bind(storeID); err != nil {
		return nil, err
	}
	f, err := s.flock(os.O_RDWR|os.O_CREATE, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	return &Lock{file: f}, nil
}

func (s Spool) bind(storeID string) error {
	err := s.CheckStore(storeID)
	if errors.Is(err, fs.ErrNotExist) {
		if err = durable.PublishBytes(s.path(storeName), []byte(storeFormat+storeID+"\n")); errors.Is(err, fs.ErrExist) {
			return s.CheckStore(storeID)
		}
	}
	return err
}

// CheckStore returns nil if the spool names the store with that id. The error
// matches ErrForeign, or fs.ErrNotExist if it names none yet.
func (s Spool) CheckStore(storeID string) error {
	named, err := s.readNote(storeName)
	if err == nil && named != storeFormat+storeID {
		return fmt.Errorf("%s: %w; if that store is gone for good, delete %s", s, ErrForeign, s.path(storeName))
	}
	return err
}

// Close frees the lock.
func (l *Lock) Close() error { return l.file.Close() }

// FlusherRunning reports whether a process holds the flusher's lock.
func (s Spool) FlusherRunning() bool {
	f, err := s.flock(os.O_RDONLY, syscall.LOCK_SH)
	if err == nil {
		f.Close()
	}
	return errors.Is(err, ErrBusy)
}
