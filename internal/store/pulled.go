package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/reel/reel/ring/durable"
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
func (s Store) ClaimPulled(logInfo LogInfo) (*Claim, error) {
	logInfo.Version = logInfoVersion
	logInfo.Pulled = true
	if err := s.publish(logInfo); err != nil {
		return nil, err
	}
	lock, err := os.Open(s.recordPath(logInfo.ID))
	if err != nil {
		return nil, err
	}
	if err := durable.Lock(context.Background(), lock, durable.Exclusive, time.Time{}); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Claim{Log: s.log(logInfo, nil), lock: lock}, nil
}
