package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

// lakeUpkeepSource names compaction and expiry, in reports.
const lakeUpkeepSource = spool.LakeCursor + "-upkeep"

// ErrNoLake reports settings that have the lake off.
var ErrNoLake = errors.New("the lake is off; set lake.enabled = true")

func (f *Flusher) openLake(_ context.Context, log store.Log) (flush.Sink, error) {
	return f.Store().LakeSink(log)
}

// CatchUpLake returns when the lake has all that is recorded. Unlike the other sinks,
// the lake takes any process as its writer, so this does not wait for a running flusher,
// which may be lingering, stopped, or unaware that the lake was removed.
func (f *Flusher) CatchUpLake(ctx context.Context) error {
	if err := f.RenewStaleLake(ctx); err != nil {
		return err
	}
	return f.catchUpLake(ctx)
}

func (f *Flusher) catchUpLake(ctx context.Context) error {
	unsettled := f.withView(func(view *store.View) (err error) {
		for _, sp := range view.Spools {
			if sp.Foreign == nil && sp.Err == nil {
				err = errors.Join(err, f.settleForLake(ctx, sp))
			}
		}
		return errors.Join(err, view.Unreadable())
	})
	if err := f.withView(func(view *store.View) error { return f.feedLake(ctx, view) }); err != nil {
		return err
	}
	return unsettled
}

func (f *Flusher) withView(use func(*store.View) error) error {
	view, err := f.Store().View(f.Spools()...)
	if err != nil {
		return err
	}
	return errors.Join(use(view), view.Close())
}

// settleForLake does what needs the spool's lock: it gives a new ring its log, and overflow files their numbers.
func (f *Flusher) settleForLake(ctx context.Context, sp store.OpenSpool) error {
	waiting, err := sp.Overflows()
	if err != nil || sp.Ring == nil && len(waiting) == 0 {
		return err
	}
	settled := len(waiting) == 0 && f.Store().Has(sp.Log)
	if sp.Locked() {
		if settled {
			return nil
		}
		return f.Drain(ctx, sp.Spool)
	}
	if settled {
		stats, err := sp.Ring.Stats()
		if seq, _ := spool.Position(sp.Ring, spool.LakeCursor); err != nil || seq == stats.Last && sp.Failures()[spool.LakeCursor] == "" {
			return err
		}
	}
	return f.once(ctx, sp.Spool, []string{spool.ArchiveCursor, spool.LakeCursor})
}

func (f *Flusher) feedLake(ctx context.Context, view *store.View) error {
	for _, log := range view.Logs {
		if log.Ring != nil && !f.Store().Has(log.ID) { // its id is not settled
			continue
		}
		last, err := log.Last()
		sink, sinkErr := f.Store().LakeSink(log)
		err = errors.Join(err, sinkErr)
		if err == nil {
			err = flush.Feed(ctx, log.Frames(), sink, last)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// RenewStaleLake rebuilds the lake if the archive has got back frames that the lake has only stand-ins for.
func (f *Flusher) RenewStaleLake(ctx context.Context) error {
	if !f.Settings.Lake.Enabled || !f.Store().LakeIsStale() {
		return nil
	}
	return f.RebuildLake(ctx)
}

// RebuildLake replaces the lake with one made from the logs, once it has mended those from it.
func (f *Flusher) RebuildLake(ctx context.Context) error {
	outcome, err := f.Healer().SpareLake(ctx)
	if outcome.FromLake > 0 {
		f.Log().Info("mended the archive from the lake before a rebuild", "frames", outcome.FromLake)
	}
	if err != nil {
		return err
	}
	if err := f.Store().ResetLake(ctx); err != nil {
		return err
	}
	if err := f.catchUpLake(ctx); err != nil {
		return err
	}
	f.forgetLakeFailures()
	return nil
}

// forgetLakeFailures does not wait for a running flusher, which would do so only with its next frame.
func (f *Flusher) forgetLakeFailures() {
	for _, sp := range f.Spools() {
		for _, source := range []string{spool.LakeCursor, spool.LakeCursor + backlogSuffix, lakeUpkeepSource} {
			sp.Report(source, nil)
		}
	}
}

// tendLake compacts and expires if that is due, and returns the time until it next is.
// It waits out a mistake in the lake's settings, since the default may keep less than was meant.
func (f *Flusher) tendLake(ctx context.Context) (wait time.Duration, err error) {
	s := f.Settings.Lake
	wait = s.Interval.Duration
	if !s.Enabled {
		f.forgetLakeFailures()
	} else if slices.Contains(f.sinks(), spool.LakeCursor) && f.Settings.Check(config.LakeTable) == nil && f.present() == nil {
		wait, err = f.Store().Lake().Tend(ctx, s.Interval.Duration, s.Keep.Duration)
		if ctx.Err() == nil {
			spool.Spool(f.Home.Spool()).Report(lakeUpkeepSource, err)
		}
	}
	return wait, err
}

func (f *Flusher) keepTendingLake(ctx context.Context) {
	for wait := time.Duration(0); pause(ctx, wait); {
		var err error
		wait, err = f.tendLake(ctx)
		if err != nil && ctx.Err() == nil {
			f.Warn(err)
		}
	}
}
