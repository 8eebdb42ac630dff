package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// PulledID returns the id under which a log from the bucket is kept. If this home
// has a log of its own with that id, the frames that are not its own get another.
func (s Store) PulledID(id string, clashes bool) string {
	if !clashes {
		return id
	}
	sum := sha256.Sum256([]byte("pulled " + id))
	return fmt.Sprintf("%x", sum[:16])
}

// ClaimPulled starts a pulled log if it is new, and waits for the right to write it.
func (s Store) ClaimPulled(record Record) (*Claim, error) {
	record.Version, record.Pulled = recordVersion, true
	if err := s.publish(record); err != nil {
		return nil, err
	}
	lock, err := s.lockRecord(record.ID, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	return &Claim{Log: s.log(record, nil), lock: lock}, nil
}

// lockRecord takes flock's flags.
func (s Store) lockRecord(id string, how int) (*os.File, error) {
	lock, err := os.Open(s.recordPath(id))
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), how); err != nil {
		return nil, errors.Join(&os.PathError{Op: "lock", Path: lock.Name(), Err: err}, lock.Close())
	}
	return lock, nil
}
