package daemon

import (
	"context"
	"errors"
	"slices"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/heal"
	"github.com/reel/reel/internal/spool"
)

// RunOnce does now what a running flusher would: it imports the followed folders, heals the store,
// flushes the spools in the settings and the extra ones, and repacks for a few seconds.
// With a deadline, or with Only, it neither heals nor repacks.
func (f *Flusher) RunOnce(ctx context.Context, extra []string) (healed heal.Outcome, err error) {
	importErr := errors.Join(f.FinishRemovals(ctx), f.Refile(ctx), f.ExportInstalled(ctx), f.ImportFollowed(ctx))
	_, hurried := ctx.Deadline()
	allSinks := len(f.Only) == 0
	if allSinks && !hurried { // first, so that no sink gets a tombstone for what can be mended
		healed, err = f.checkAndHeal(ctx, heal.Sweep)
	}
	err = errors.Join(importErr, err, f.FlushAll(ctx, f.Spools(extra...)))
	if err == nil {
		err = f.beatAndFlush(ctx)
	}
	if err == nil && !hurried {
		f.repack(ctx)
	}
	if err == nil && allSinks && len(doctor.Saved(f.Store())) > 0 {
		err = f.detect(ctx) // status must not go on showing what this has mended
	}
	return healed, err
}

// Drain returns when all that is now in the spool is archived. It needs no network.
func (f *Flusher) Drain(ctx context.Context, sp spool.Spool) error {
	return f.flushSpool(ctx, sp, []string{archiveName})
}

// DrainAll is Drain for every spool that is in use and drains into this store.
func (f *Flusher) DrainAll(ctx context.Context) error { return f.CatchUp(ctx, archiveName) }

// FlushAll returns when all that is now in the spools has reached the sinks. With
// a deadline, it keeps trying a sink that is out of reach until then.
func (f *Flusher) FlushAll(ctx context.Context, spools []spool.Spool) error {
	f, err := f.pinned()
	if err != nil {
		return err
	}
	defer f.pin.Close()
	err = f.flushWithRetries(ctx, spools, f.activeSinks())
	for errors.Is(err, config.ErrChanged) && pause(ctx, savePause) && f.present() == nil {
		f = f.reloaded()
		err = f.flushWithRetries(ctx, spools, f.activeSinks())
	}
	if err != nil {
		return err
	}
	return errors.Join(f.upkeepOnce(ctx), f.checkConfigured())
}

// CatchUp returns when one sink, if it is on, has all that is recorded. It starts no spool.
func (f *Flusher) CatchUp(ctx context.Context, sinkName string) error {
	if !slices.Contains(f.activeSinks(), sinkName) {
		return nil
	}
	view, err := f.View()
	if err != nil {
		return err
	}
	var spools []spool.Spool
	for _, sp := range view.Spools {
		waiting, _ := sp.Overflows()
		started := sp.Ring != nil || len(waiting) > 0
		if started && sp.Foreign == nil && sp.Err == nil {
			spools = append(spools, sp.Spool)
		}
	}
	names := slices.Compact([]string{archiveName, sinkName})
	return errors.Join(view.Close(), f.flushWithRetries(ctx, spools, names))
}

// flushWithRetries retries only if ctx has a deadline.
func (f *Flusher) flushWithRetries(ctx context.Context, spools []spool.Spool, names []string) error {
	_, hasDeadline := ctx.Deadline()
	var previous error
	for {
		err := f.flushSpools(ctx, spools, names)
		if errors.Is(err, context.DeadlineExceeded) {
			return errors.Join(previous, err)
		}
		if err == nil || !hasDeadline || !f.isUnavailable(err) || !pause(ctx, retryPause/4) {
			return err
		}
		previous = err
	}
}

func (f *Flusher) isUnavailable(err error) bool {
	return slices.ContainsFunc(f.secondarySinks(), func(s sink) bool { return errors.Is(err, s.errUnavailable) })
}

// flushSpools takes them all at once, so that one whose upload is slow does not keep the others from the archive.
func (f *Flusher) flushSpools(ctx context.Context, spools []spool.Spool, names []string) error {
	err := joinAll(spools, func(sp spool.Spool) error {
		if !f.mayServe(sp) {
			return nil
		}
		return f.flushSpool(ctx, sp, names)
	})
	if err != nil {
		return err
	}
	return f.flushBacklog(ctx, names, servedLogsToo)
}

// flushSpool does the work if the spool's lock is free, and otherwise waits for its holder to.
func (f *Flusher) flushSpool(ctx context.Context, sp spool.Spool, names []string) error {
	if err := f.lockAndFlush(ctx, sp, names); !errors.Is(err, spool.ErrBusy) {
		return err
	}
	return f.awaitHolder(ctx, sp, names)
}

func (f *Flusher) lockAndFlush(ctx context.Context, sp spool.Spool, names []string) error {
	return f.withService(sp, names, func(s *service) error { return s.flush(ctx) })
}

// withService has the spool open, under its lock, for as long as use runs.
func (f *Flusher) withService(sp spool.Spool, names []string, use func(*service) error) error {
	holder := spool.Command
	if f.pin != nil {
		holder = spool.Flusher
	}
	lock, err := f.lock(sp, holder)
	if err != nil {
		return err
	}
	defer lock.Close()
	s, err := f.open(sp, names)
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.close())
}
