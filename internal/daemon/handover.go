package daemon

import (
	"errors"
	"time"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/internal/spool"
)

// awaitCursor calls open again while its cursor is in use, as that of a killed flusher is for a moment.
func awaitCursor[T any](open func() (T, error)) (T, error) {
	deadline := time.Now().Add(spool.HandoverLimit)
	for {
		opened, err := open()
		if !errors.Is(err, cursor.ErrBusy) || time.Now().After(deadline) {
			return opened, err
		}
		time.Sleep(waitPoll)
	}
}
