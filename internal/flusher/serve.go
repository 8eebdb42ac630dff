package flusher

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring/durable"
)

const (
	// syncDelay keeps the promise of a sync within a second, and lets appends share one.
	syncDelay = 250 * time.Millisecond
	// lookInterval is how often the overflow folder is read even with no notice
	// from the kernel, which a mount from another machine never gives.
	lookInterval = 5 * time.Second
	// stopLimit bounds the last flush after a request to stop.
	stopLimit = 10 * time.Second
)

// serve drains a spool until ctx ends or its ring is of no more use. It calls
// active whenever there are new frames.
func (f *Flusher) serve(ctx context.Context, sp spool.Spool, lock *spool.Lock, active func()) error {
	s, err := f.open(sp)
	if err != nil {
		return err
	}
	lock.Report(nil)
	s.report = func(err error) {
		if lock.Report(err); err != nil {
			f.Warn(err)
		}
	}
	serving, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() { s.keepSynced(serving, active) })
	wg.Go(func() { s.watch(serving) })
	err = s.loop.Run(serving)
	stop()
	wg.Wait()
	if err == nil {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
		defer cancel()
		if err = s.flush(last); errors.Is(err, context.DeadlineExceeded) {
			err = nil // the rest is safe in the spool
		}
		lock.Report(err)
	}
	return errors.Join(err, s.close())
}

// keepSynced syncs the ring soon after every append, however long a sink takes.
func (s *service) keepSynced(ctx context.Context, active func()) {
	for {
		stats, err := s.ring.Stats()
		if err == nil && stats.Last > stats.Synced || err == nil && s.ring.Wait(ctx, stats.Last+1) == nil {
			active()
		}
		if !pause(ctx, syncDelay) {
			return
		}
		_ = s.ring.Sync() // the archive's loop syncs too, and reports
	}
}

// watch takes in overflow files as they appear, and passes nudges on to the loop.
func (s *service) watch(ctx context.Context) {
	var events <-chan fsnotify.Event
	var lost <-chan error
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer watcher.Close()
		events, lost = watcher.Events, watcher.Errors
		err = errors.Join(durable.MkdirAll(s.spool.OverflowDir()), watcher.Add(string(s.spool)), watcher.Add(s.spool.OverflowDir()))
	}
	if err != nil {
		s.Warn(err)
	}
	makeRoom := func() error {
		s.loop.Nudge()
		pause(ctx, waitPoll)
		return nil
	}
	tick := time.NewTicker(lookInterval)
	defer tick.Stop()
	for look, failed := true, false; ; {
		if look {
			err := s.takeOverflow(ctx, makeRoom)
			if ctx.Err() == nil && (err != nil || failed) {
				s.report(err)
			}
			failed = err != nil
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			look = true
		case <-lost:
			look = true
		case e := <-events:
			nudged := filepath.Base(e.Name) == spool.NudgeName
			if look = !failed && e.Has(fsnotify.Create) && filepath.Dir(e.Name) == s.spool.OverflowDir(); nudged {
				s.loop.Nudge()
			}
		}
	}
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
