package daemon

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/lake"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

// ErrNoLake reports settings that have the lake off.
var ErrNoLake = errors.New("the lake is off; set lake.enabled = true")

// lakeSink keeps every log's events in tables, for SQL.
func (f *Flusher) lakeSink() sink {
	return sink{
		name:        spool.LakeCursor,
		open:        f.openLake,
		options:     flush.Options{Linger: burstLinger, Urgent: codec.Urgent},
		disabled:    disabledUnless(f.Settings.Lake.Enabled, ErrNoLake),
		takesPulled: true,
		isSlowest:   true,
		prepare:     func(ctx context.Context) error { return f.updateLake(ctx, f.Lake()) },
		upkeep:      f.compactAndExpireLake,
		diagnose:    f.diagnoseLake,
	}
}

// Lake returns the lake that all the store's logs feed.
func (f *Flusher) Lake() lake.Lake { return lake.Lake(f.Store().LakeDir()) }

func (f *Flusher) openLake(ctx context.Context, log store.Log) (flush.Sink, error) {
	if err := f.updateLake(ctx, f.Lake()); err != nil {
		return nil, err
	}
	return f.shownWriter(f.Lake(), log)
}

// updateLake makes the lake's rows again if an older release made them.
func (f *Flusher) updateLake(ctx context.Context, l lake.Lake) error {
	bar := f.progress("Updating the SQL tables", term.Items)
	defer bar.Clear()
	return l.Update(ctx, bar.Set)
}

// shownSink shows its progress while it has more than one batch to catch up on.
type shownSink struct {
	lake.Sink
	bar Progress
	// last is the log's last frame when the sink was opened.
	last uint64
}

func (f *Flusher) shownWriter(l lake.Lake, log store.Log) (*shownSink, error) {
	last, err := log.Last()
	if err != nil {
		return nil, err
	}
	writer, err := lakeWriter(l, log)
	return &shownSink{Sink: writer, bar: f.progress("Adding events to the SQL tables", term.Items), last: last}, err
}

func (s *shownSink) Write(ctx context.Context, frames []flush.Frame) error {
	err := s.Sink.Write(ctx, frames)
	if err == nil && len(frames) > 0 && frames[len(frames)-1].Seq < s.last {
		s.bar.Set(int64(frames[len(frames)-1].Seq), int64(s.last))
	} else {
		s.bar.Clear()
	}
	return err
}

func (s *shownSink) Close() error {
	s.bar.Clear()
	return nil
}

// lakeWriter returns the sink for one log. For a pulled log it takes only the frames
// that are here now, and leaves room for those that a later pull fills in.
func lakeWriter(l lake.Lake, log store.Log) (writer lake.Sink, err error) {
	held := []archive.Range{{First: max(log.First, 1), Last: math.MaxInt64}}
	if log.Pulled {
		held, err = log.Archive.Held()
	}
	writer = lake.Sink{Lake: l, Log: log.ID}
	writer.Identities = func() ([]lake.Identity, error) {
		identities, err := log.Identities()
		return lakeIdentities(identities, log.ID), err
	}
	next := uint64(1)
	for _, run := range append(held, archive.Range{First: math.MaxInt64}) {
		if next < run.First {
			writer.Absent = append(writer.Absent, archive.Range{First: next, Last: run.First - 1})
		}
		next = run.Last + 1
	}
	return writer, err
}

func lakeIdentities(identities store.Identities, log string) (runs []lake.Identity) {
	for frames, stamp := range identities.Runs(log) {
		runs = append(runs, lake.Identity{
			Frames: frames, User: stamp.User, Host: stamp.Host, Labels: stamp.Labels, VouchesForCopies: stamp.VouchesForCopies(),
		})
	}
	return runs
}

// identifyInLake is for the identities that have changed with no new frame.
func identifyInLake(ctx context.Context, l lake.Lake, identities store.Identities) error {
	byLog := map[string][]lake.Identity{}
	for log := range identities {
		byLog[log] = lakeIdentities(identities, log)
	}
	return l.SetIdentities(ctx, byLog)
}

// feedToLake gives a lake all that there is of a log.
func (f *Flusher) feedToLake(ctx context.Context, l lake.Lake, log store.Log) error {
	writer, err := f.shownWriter(l, log)
	if err != nil {
		return err
	}
	defer writer.Close()
	return flush.Feed(ctx, log.FramesAhead(), screenedSink{writer, log}, writer.last)
}

// CatchUpLake returns when the lake has all that is recorded. Unlike the other sinks,
// the lake takes any process as its writer, so this does not wait for a running flusher,
// which may be lingering, stopped, or unaware that the lake was removed.
func (f *Flusher) CatchUpLake(ctx context.Context) error {
	if err := f.RenewStaleLake(ctx); err != nil {
		return err
	}
	if err := f.updateLake(ctx, f.Lake()); err != nil {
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
		position, _ := spool.Position(sp.Ring, spool.LakeCursor)
		caughtUp := position == stats.Last && sp.Failures()[spool.LakeCursor] == ""
		if err != nil || caughtUp {
			return err
		}
	}
	return f.flushSpool(ctx, sp.Spool, []string{archiveName, spool.LakeCursor})
}

func (f *Flusher) feedLake(ctx context.Context, view *store.View) error {
	for _, log := range view.Logs {
		if log.Ring != nil && !f.Store().Has(log.ID) { // its id is not settled
			continue
		}
		if err := f.feedToLake(ctx, f.Lake(), log); err != nil {
			return err
		}
	}
	return identifyInLake(ctx, f.Lake(), view.Identities)
}

// RenewStaleLake rebuilds the lake if the archive has got back frames that the lake has only stand-ins for.
func (f *Flusher) RenewStaleLake(ctx context.Context) error {
	if !f.Settings.Lake.Enabled || !f.lakeIsStale() {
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
	if err := f.resetLake(ctx); err != nil {
		return err
	}
	if err := f.catchUpLake(ctx); err != nil {
		return err
	}
	for _, sp := range f.Spools() { // a running flusher would do so only with its next frame
		clearReports(sp, spool.LakeCursor)
	}
	return nil
}

// compactAndExpireLake waits out a mistake in the lake's settings, since the default may keep less than was meant.
func (f *Flusher) compactAndExpireLake(ctx context.Context) (next time.Duration, err error) {
	s := f.Settings.Lake
	if f.Settings.Check(config.LakeTable) != nil {
		return s.Interval.Duration, nil
	}
	return f.Lake().Tend(ctx, s.Interval.Duration, s.Keep.Duration)
}

func (f *Flusher) diagnoseLake(ctx context.Context, view *store.View, deep bool) error {
	if view.Spools[0].ReadOnly {
		return nil
	}
	return f.Lake().Check(ctx, deep)
}
