package flusher

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/reel/reel/flush"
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
	if sp.FlusherRunning() {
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
		var frames flush.Cold = log.Archive.NewReader()
		last, err := log.Last()
		if log.Ring != nil {
			if !f.Store().Has(log.ID) { // its id is not settled
				continue
			}
			frames = &syncedFrames{log: log, last: last}
		}
		sink, sinkErr := f.Store().LakeSink(log)
		if err = errors.Join(err, sinkErr); err == nil {
			err = feed(ctx, sink, frames, log.First, last)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// syncedFrames is a flush.Cold that also has the ring's frames up to last. It is read in order.
type syncedFrames struct {
	log    store.Log
	last   uint64
	reader *flush.Reader
}

func (s *syncedFrames) Read(seq uint64) ([]flush.Frame, error) {
	if seq > s.last {
		return nil, nil
	}
	if s.reader == nil {
		// After a power cut, the numbers of frames that were not synced are given out again.
		if err := s.log.Ring.Sync(); err != nil {
			return nil, err
		}
		s.reader = s.log.Frames().NewReader(seq)
	}
	frame, err := s.reader.Next()
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	frame.Payload = bytes.Clone(frame.Payload)
	return []flush.Frame{frame}, err
}

// RebuildLake replaces the lake with one made from the logs.
func (f *Flusher) RebuildLake(ctx context.Context) error {
	if err := f.Store().Lake().Reset(ctx); err != nil {
		return err
	}
	if err := f.CatchUpLake(ctx); err != nil {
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
func (f *Flusher) tendLake(ctx context.Context) (wait time.Duration, err error) {
	s := f.Settings.Lake
	if wait = s.Interval.Duration; !s.Enabled {
		f.forgetLakeFailures()
	} else if slices.Contains(f.sinks(), spool.LakeCursor) {
		if wait, err = f.Store().Lake().Tend(ctx, s.Interval.Duration, s.Keep.Duration); ctx.Err() == nil {
			spool.Spool(f.Home.Spool()).Report(lakeUpkeepSource, err)
		}
	}
	return wait, err
}

func (f *Flusher) keepTendingLake(ctx context.Context) {
	for wait := time.Duration(0); pause(ctx, wait); {
		var err error
		if wait, err = f.tendLake(ctx); err != nil && ctx.Err() == nil {
			f.Warn(err)
		}
	}
}
