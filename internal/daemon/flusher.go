// Package daemon drains spools into a store: once, or for as long as it runs.
//
// Whoever holds a spool's lock serves it. Others who need it drained take the lock
// if it is free, and otherwise nudge the holder and wait.
//
// A flusher that runs reads the settings each second. When they change, it ends
// every part but the archive and the socket, and starts them again under the new ones.
// The sinks keep their own positions, so that loses no frame and repeats none.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
)

const (
	waitPoll = 5 * time.Millisecond
	// stallLimit is how long to wait on a flusher that makes no progress.
	stallLimit       = 30 * time.Second
	uploadStallLimit = 10 * time.Minute
	// failingLimit is the same for one that reports an error.
	failingLimit = 3 * time.Second
)

// Flusher serves the spools of one home, under one reading of its settings.
type Flusher struct {
	Home     config.Home
	Settings config.Settings
	// Only, if not empty, names the sinks to run.
	Only []string
	// Warn is told of problems that do not stop the flusher. Goroutines call it at once.
	Warn func(error)

	// pin, if set, is the store's id, open. See pinned.
	pin *os.File
}

// Store returns the home's store.
func (f *Flusher) Store() store.Store { return store.Store(f.Home.Store()) }

// Spools returns the home's own spool, those in its settings, and the extra ones.
func (f *Flusher) Spools(extra ...string) (spools []spool.Spool) {
	for _, dir := range slices.Concat([]string{f.Home.Spool()}, f.Settings.Flush.Spools, extra) {
		if !slices.Contains(spools, spool.Spool(dir)) {
			spools = append(spools, spool.Spool(dir))
		}
	}
	return spools
}

// OpenRing opens a spool's ring, creating it at the size in the settings.
func (f *Flusher) OpenRing(sp spool.Spool) (*ring.Ring, error) {
	return sp.OpenRing(ring.Options{SizeBytes: f.Settings.Ring.Size.Bytes})
}

// Drain returns when all that is now in the spool is archived. It needs no network.
func (f *Flusher) Drain(ctx context.Context, sp spool.Spool) error {
	return f.once(ctx, sp, []string{spool.ArchiveCursor})
}

// DrainAll is Drain for every spool that is in use and drains into this store.
func (f *Flusher) DrainAll(ctx context.Context) error { return f.CatchUp(ctx, spool.ArchiveCursor) }

// FlushAll returns when all that is now in the spools has reached the sinks. With
// a deadline, it keeps trying a bucket that is out of reach until then.
func (f *Flusher) FlushAll(ctx context.Context, spools []spool.Spool) error {
	f, err := f.pinned()
	if err != nil {
		return err
	}
	defer f.pin.Close()
	err = f.flushAll(ctx, spools, f.sinks())
	for errors.Is(err, config.ErrChanged) && pause(ctx, savePause) && f.present() == nil {
		f = f.reloaded()
		err = f.flushAll(ctx, spools, f.sinks())
	}
	if err != nil {
		return err
	}
	_, err = f.tendLake(ctx)
	return errors.Join(err, f.held())
}

// CatchUp returns when one sink, if it is on, has all that is recorded. It starts no spool.
func (f *Flusher) CatchUp(ctx context.Context, sink string) error {
	if !slices.Contains(f.sinks(), sink) {
		return nil
	}
	view, err := f.Store().View(f.Spools()...)
	if err != nil {
		return err
	}
	var spools []spool.Spool
	for _, sp := range view.Spools {
		if waiting, _ := sp.Overflows(); sp.Foreign == nil && sp.Err == nil && (sp.Ring != nil || len(waiting) > 0) {
			spools = append(spools, sp.Spool)
		}
	}
	return errors.Join(view.Close(), f.flushAll(ctx, spools, slices.Compact([]string{spool.ArchiveCursor, sink})))
}

func (f *Flusher) flushAll(ctx context.Context, spools []spool.Spool, sinks []string) (err error) {
	for _, limited := ctx.Deadline(); ; {
		errs := make([]error, len(spools))
		var wg sync.WaitGroup // a spool whose upload is slow must not keep the others from the archive
		for i, sp := range spools {
			if used, _ := sp.InUse(); used || string(sp) == f.Home.Spool() {
				wg.Go(func() { errs[i] = f.once(ctx, sp, sinks) })
			}
		}
		wg.Wait()
		before := err
		err = errors.Join(errs...)
		if err == nil {
			err = f.flushBacklog(ctx, sinks, true)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return errors.Join(before, err)
		}
		if !limited || !errors.Is(err, upload.ErrUnavailable) || !pause(ctx, retryPause/4) {
			return err
		}
	}
}

func (f *Flusher) once(ctx context.Context, sp spool.Spool, sinks []string) error {
	if err := f.drain(ctx, sp, sinks); !errors.Is(err, spool.ErrBusy) {
		return err
	}
	r, err := f.OpenRing(sp)
	if err != nil {
		return err
	}
	defer r.Close()
	goal, err := sp.Goal(r, sinks...)
	for before, moved := uint64(0), time.Now(); err == nil; time.Sleep(waitPoll) {
		var left uint64
		left, err = goal.Left()
		if left == 0 || err != nil {
			break
		}
		if left != before {
			before = left
			moved = time.Now()
		}
		// Trying for the lock costs a sync of the store, and looking does not.
		if !sp.Locked() {
			if err := f.drain(ctx, sp, sinks); !errors.Is(err, spool.ErrBusy) {
				return err
			}
		}
		err = errors.Join(sp.Nudge(sinks...), ctx.Err(), stalled(sp, r, sinks, time.Since(moved)))
	}
	return err
}

func stalled(sp spool.Spool, r *ring.Ring, sinks []string, still time.Duration) error {
	if still < failingLimit {
		return nil
	}
	failures := sp.Failures()
	for _, source := range append([]string{overflowSource}, sinks...) {
		if failures[source] != "" {
			return fmt.Errorf("%s: the running flusher is failing: %s", sp, failures[source])
		}
	}
	if still < stallLimit {
		return nil
	}
	for _, sink := range sinks {
		if _, runs := spool.Position(r, sink); !runs {
			return fmt.Errorf("%s: the running flusher has no %s sink; it does not see this shell's variables, so put them in config.toml", sp, sink)
		}
	}
	if slices.Contains(sinks, spool.UploadCursor) && still < uploadStallLimit {
		return nil // one object can take this long
	}
	return fmt.Errorf("%s: the running flusher has made no progress for %v; is it stopped?", sp, stallLimit)
}

func (f *Flusher) drain(ctx context.Context, sp spool.Spool, sinks []string) error {
	holder := spool.Command
	if f.pin != nil {
		holder = spool.Flusher
	}
	lock, err := f.lock(sp, holder)
	if err != nil {
		return err
	}
	defer lock.Close()
	s, err := f.open(sp, sinks)
	if err != nil {
		return err
	}
	return errors.Join(s.flush(ctx), s.close())
}

func (f *Flusher) lock(sp spool.Spool, holder spool.Holder) (*spool.Lock, error) {
	if err := f.present(); err != nil {
		return nil, err
	}
	return f.Store().Lock(sp, holder)
}
