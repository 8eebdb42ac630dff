package flusher

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/reel/reel/internal/importer"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

const (
	// lockPatience outlasts a process that only probes the lock, or drains once.
	lockPatience = time.Second
	retryPause   = 2 * time.Second
)

// Run serves the spools and follows the folders in the settings until ctx ends,
// or, with exitWhenIdle, until nothing has been recorded for the idle time. It
// fails at the start if a spool cannot be served, or if all have a flusher.
func (f *Flusher) Run(ctx context.Context, spools []spool.Spool, exitWhenIdle bool) error {
	for {
		err := f.run(ctx, spools, exitWhenIdle)
		// A hook that appended just now saw the lock held, and started nobody.
		if err != nil || ctx.Err() != nil || !slices.ContainsFunc(spools, f.waiting) {
			return err
		}
	}
}

func (f *Flusher) waiting(sp spool.Spool) bool {
	r, err := sp.OpenRing(ring.Options{MustExist: true})
	if err != nil {
		return false
	}
	defer r.Close()
	goal, err := sp.Goal(r, f.sinks()...)
	if err != nil {
		return false
	}
	left, err := goal.Left()
	return err == nil && left > 0 && !sp.FlusherRunning() && len(sp.Failures()) == 0
}

func (f *Flusher) run(ctx context.Context, spools []spool.Spool, exitWhenIdle bool) error {
	locks, err := f.lockAll(ctx, spools)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	active := func() {}
	if exitWhenIdle {
		idle := time.AfterFunc(f.Settings.Flush.Idle.Duration, stop)
		active = func() { idle.Reset(f.Settings.Flush.Idle.Duration) }
	}
	// The spools are served until the follower has had its last word.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	errs := make([]error, len(spools))
	var wg sync.WaitGroup
	retired := make(chan struct{}, 1)
	for i, sp := range spools {
		wg.Go(func() { errs[i] = f.keepServing(serving, sp, locks[i], active, retired) })
	}
	wg.Go(func() { f.tend(ctx, retired) })
	wg.Go(func() { f.keepTendingLake(ctx) })
	if folders := f.Settings.Transcripts.Folders; len(folders) > 0 {
		importer.Follow(ctx, folders, f.Target, f.Warn)
	}
	<-ctx.Done()
	stopServing()
	wg.Wait()
	return errors.Join(errs...)
}

// lockAll leaves nil for a spool that it cannot have now. One sandbox's spool must
// not keep the flusher from the others, so only having none at all is an error.
func (f *Flusher) lockAll(ctx context.Context, spools []spool.Spool) ([]*spool.Lock, error) {
	locks, errs := make([]*spool.Lock, len(spools)), make([]error, len(spools))
	for deadline := time.Now().Add(lockPatience); ; {
		for i, sp := range spools {
			locks[i], errs[i] = f.lock(sp)
		}
		if slices.Contains(errs, nil) {
			return locks, nil
		}
		if err := errors.Join(errs...); !errors.Is(err, spool.ErrBusy) || time.Now().After(deadline) || !pause(ctx, 10*waitPoll) {
			return nil, err
		}
	}
}

// keepServing starts again after every failure: a ring can be replaced, a disk emptied.
func (f *Flusher) keepServing(ctx context.Context, sp spool.Spool, lock *spool.Lock, active func(), retired chan<- struct{}) (err error) {
	for said := ""; ; lock = nil {
		if err = nil; lock == nil {
			if !f.awaitUse(ctx, sp) {
				return nil
			}
			lock, err = f.lock(sp)
		}
		if err == nil {
			err = errors.Join(f.serve(ctx, sp, active), lock.Close())
		}
		if errors.Is(err, ring.ErrReplaced) || errors.Is(err, ring.ErrTruncated) {
			select {
			case retired <- struct{}{}:
			default:
			}
		}
		if ctx.Err() != nil {
			return err
		}
		if err != nil && err.Error() != said {
			said = err.Error()
			f.Warn(err)
		}
		if !errors.Is(err, ring.ErrReplaced) && !pause(ctx, retryPause) {
			return nil
		}
	}
}

// awaitUse keeps the flusher from building again a sandbox's spool that has been
// deleted. It reports false if ctx ended first.
func (f *Flusher) awaitUse(ctx context.Context, sp spool.Spool) bool {
	for {
		if used, _ := sp.InUse(); used || string(sp) == f.Home.Spool() {
			return true
		}
		if !pause(ctx, retryPause) {
			return false
		}
	}
}
