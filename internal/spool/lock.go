package spool

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/reel/reel/ring/durable"
)

const (
	lockName = "flusher.lock"
	// residentName is locked by a flusher that stays, also while it waits for the other lock.
	residentName = "resident.lock"
)

// ErrBusy reports that another process holds the flusher's lock.
var ErrBusy = errors.New("a flusher is already running")

// Holder is the kind of process that drains a spool.
type Holder string

// The kinds of holder.
const (
	// Flusher runs the sinks.
	Flusher Holder = "flusher"
	// Command is another command, such as an import, that has the lock for a moment.
	Command Holder = "command"
)

// HandoverLimit is how long the new holder of a spool's lock waits for the locks that go with it. The kernel frees
// a killed process's locks one at a time, so the last holder may still have those.
const HandoverLimit = 5 * time.Second

// Lock is the right to drain a spool, or to stay with it. The kernel frees it when its holder dies.
type Lock struct{ file *os.File }

func (s Spool) tryLock(name string, flag int, mode durable.LockMode) (*os.File, error) {
	f, _, err := durable.OpenRegular(s.path(name), flag)
	if err != nil {
		return nil, err
	}
	err = durable.TryLock(f, mode)
	if errors.Is(err, durable.ErrLocked) {
		err = fmt.Errorf("%s: %w", s, ErrBusy)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Lock takes the flusher's lock for the store with that id, which the spool names from
// then on. Beside says that the two are of one home. It does not wait.
func (s Spool) Lock(storeID string, beside bool, holder Holder) (*Lock, error) {
	if err := durable.MkdirAll(string(s)); err != nil {
		return nil, err
	}
	if err := s.bind(storeID, beside); err != nil {
		return nil, err
	}
	f, err := s.tryLock(lockName, os.O_RDWR|os.O_CREATE, durable.Exclusive)
	if err != nil {
		return nil, err
	}
	// Only status reads this, and does without it on a full disk.
	_, _ = f.WriteAt(fmt.Appendf(nil, "%-8s %10d\n", holder, os.Getpid()), 0)
	return &Lock{file: f}, nil
}

// Reside takes the lock by which hooks know that they need not start a flusher. It does not wait.
func (s Spool) Reside() (*Lock, error) {
	if err := durable.MkdirAll(string(s)); err != nil {
		return nil, err
	}
	f, err := s.tryLock(residentName, os.O_RDWR|os.O_CREATE, durable.Exclusive)
	if err != nil {
		return nil, err
	}
	return &Lock{file: f}, nil
}

// InPlace reports whether the lock's file is still the spool's.
func (l *Lock) InPlace() bool {
	held, heldErr := l.file.Stat()
	now, err := os.Lstat(l.file.Name())
	return heldErr == nil && err == nil && os.SameFile(held, now)
}

// Close frees the lock, unless that is nil.
func (l *Lock) Close() error {
	if l == nil {
		return nil
	}
	_ = l.file.Truncate(0) // the next holder writes over it
	return l.file.Close()
}

// Locked reports whether a process holds the flusher's lock.
func (s Spool) Locked() bool { return s.held(lockName) }

// HasResident reports whether a flusher is there that will take up whatever is appended.
func (s Spool) HasResident() bool { return s.held(residentName) }

// FlusherRunning reports whether a process is there that runs the sinks.
func (s Spool) FlusherRunning() bool {
	holder, _ := s.Holder()
	return s.HasResident() || s.Locked() && holder != Command
}

// Holder returns what the last holder of the flusher's lock says of itself. The id is 0 if it says nothing.
func (s Spool) Holder() (holder Holder, pid int) {
	text, _ := s.readNote(lockName)
	_, _ = fmt.Sscan(text, &holder, &pid)
	return holder, max(pid, 0)
}

func (s Spool) held(name string) bool {
	f, err := s.tryLock(name, os.O_RDONLY, durable.Shared)
	if err == nil {
		f.Close()
	}
	return errors.Is(err, ErrBusy)
}
