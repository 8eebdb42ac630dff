package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

const (
	waitPoll = 5 * time.Millisecond
	// stallLimit is how long to wait on a flusher that makes no progress.
	stallLimit = 30 * time.Second
	// failingLimit is the same for one that reports an error.
	failingLimit = 3 * time.Second
)

// awaitHolder waits until the holder of a spool's lock has given the named sinks all that is in it now.
// It takes over if the holder leaves.
func (f *Flusher) awaitHolder(ctx context.Context, sp spool.Spool, names []string) error {
	r, err := f.OpenRing(sp)
	if err != nil {
		return err
	}
	defer r.Close()
	goal, err := sp.Goal(r, names...)
	if err != nil {
		return err
	}
	if err := errors.Join(sp.Nudge(names...), f.prepareSinks(ctx, names)); err != nil {
		return err
	}
	var leftBefore uint64
	var movedAt time.Time
	for {
		left, err := goal.Left()
		if left == 0 || err != nil {
			return err
		}
		if left != leftBefore {
			leftBefore = left
			movedAt = time.Now()
		}
		// Trying for the lock costs a sync of the store, and looking does not.
		if !sp.Locked() {
			if err := f.lockAndFlush(ctx, sp, names); !errors.Is(err, spool.ErrBusy) {
				return err
			}
		}
		if err := errors.Join(sp.Nudge(names...), ctx.Err(), f.checkStall(sp, r, names, time.Since(movedAt))); err != nil {
			return err
		}
		time.Sleep(waitPoll)
	}
}

func (f *Flusher) prepareSinks(ctx context.Context, names []string) error {
	return joinAll(f.sinksNamed(names), func(s sink) error {
		if s.prepare == nil {
			return nil
		}
		return s.prepare(ctx)
	})
}

// checkStall fails if it is no use waiting any longer for a holder that has made no progress for that long.
func (f *Flusher) checkStall(sp spool.Spool, r *ring.Ring, names []string, still time.Duration) error {
	if still < failingLimit {
		return nil
	}
	failures := sp.Failures()
	for _, part := range append([]string{overflowSource}, names...) {
		if failures[part] != "" {
			return fmt.Errorf("%s: the running flusher is failing: %s", sp, failures[part])
		}
	}
	if still < stallLimit {
		return nil
	}
	for _, name := range names {
		if _, runs := spool.Position(r, name); !runs {
			return fmt.Errorf("%s: the running flusher has no %s sink; it does not see this shell's variables, so put them in config.toml", sp, name)
		}
	}
	for _, s := range f.sinksNamed(names) {
		if still < s.slowestWrite {
			return nil
		}
	}
	return fmt.Errorf("%s: the running flusher has made no progress for %v; is it stopped?", sp, stallLimit)
}
