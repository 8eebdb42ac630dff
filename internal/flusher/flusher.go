// Package flusher drains spools into a store: once, or for as long as it runs.
//
// Whoever holds a spool's lock serves it. Others who need it drained take the lock
// if it is free, and otherwise nudge the holder and wait.
package flusher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reel/reel/internal/home"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
)

const (
	waitPoll = 5 * time.Millisecond
	// stallLimit is how long Once waits on a flusher that makes no progress.
	stallLimit = 30 * time.Second
	// failingLimit is the same for one that reports an error.
	failingLimit = 3 * time.Second
)

// Sinks names the sinks that there are.
func Sinks() []string { return []string{spool.ArchiveCursor} }

// Flusher serves the spools of one home.
type Flusher struct {
	Home     home.Home
	Settings home.Settings
	// Warn is told of problems that do not stop the flusher. Goroutines call it at once.
	Warn func(error)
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

// Writer returns a writer to the home's own spool that has it drained when it is
// full. The caller closes its ring.
func (f *Flusher) Writer(ctx context.Context) (*spool.Writer, error) {
	sp := spool.Spool(f.Home.Spool())
	r, err := sp.OpenRing(ring.Options{SizeBytes: f.Settings.Ring.Size.Bytes})
	return &spool.Writer{Spool: sp, Ring: r, Drain: func() error { return f.Once(ctx, sp) }}, err
}

// Once returns when all that is now in the spool has reached the sinks.
func (f *Flusher) Once(ctx context.Context, sp spool.Spool) error {
	if err := f.drain(ctx, sp); !errors.Is(err, spool.ErrBusy) {
		return err
	}
	r, err := sp.OpenRing(ring.Options{SizeBytes: f.Settings.Ring.Size.Bytes})
	if err != nil {
		return err
	}
	defer r.Close()
	goal, err := sp.Goal(r, Sinks()...)
	for before, moved := uint64(0), time.Now(); err == nil; time.Sleep(waitPoll) {
		var left uint64
		if left, err = goal.Left(); left == 0 || err != nil {
			break
		}
		if left != before {
			before, moved = left, time.Now()
		}
		if err := f.drain(ctx, sp); !errors.Is(err, spool.ErrBusy) {
			return err // the holder has gone
		}
		err = errors.Join(sp.Nudge(), ctx.Err(), stalled(sp, time.Since(moved)))
	}
	return err
}

func stalled(sp spool.Spool, still time.Duration) error {
	if problem := sp.FlusherError(); problem != "" && still > failingLimit {
		return fmt.Errorf("%s: the running flusher is failing: %s", sp, problem)
	}
	if still > stallLimit {
		return fmt.Errorf("%s: the running flusher has made no progress for %v; is it stopped?", sp, stallLimit)
	}
	return nil
}

func (f *Flusher) drain(ctx context.Context, sp spool.Spool) error {
	lock, err := f.lock(sp)
	if err != nil {
		return err
	}
	defer lock.Close()
	s, err := f.open(sp)
	if err == nil {
		err = errors.Join(s.flush(ctx), s.close())
	}
	if ctx.Err() == nil {
		lock.Report(err)
	}
	return err
}

func (f *Flusher) lock(sp spool.Spool) (*spool.Lock, error) {
	id, err := f.Store().ID()
	if err != nil {
		return nil, err
	}
	return sp.Lock(id)
}
