package daemon

import (
	"context"
	"time"

	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/heal"
	"github.com/reel/reel/internal/spool"
)

// tendInterval is how often a flusher looks for chores. Even when they are overdue, the sinks get that long to catch up first.
const tendInterval = 10 * time.Second

// tend flushes the backlog whenever a log may have joined it. When they are due, it checks and heals the store and runs the detectors.
func (f *Flusher) tend(ctx context.Context, retired <-chan struct{}) {
	interval := f.Settings.Doctor.Interval.Duration
	backlog := true
	var backlogTried time.Time
	for f.present() == nil {
		if backlog && time.Since(backlogTried) >= f.Settings.Upload.Interval.Duration {
			err := f.flushBacklog(ctx, f.sinks(), false)
			backlog = err != nil
			backlogTried = time.Now()
			f.warnUnlessEnded(ctx, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-retired:
			backlog = true
			backlogTried = time.Time{}
			continue
		case <-time.After(min(tendInterval, interval)):
		}
		due := time.Since(doctor.LastRun(f.Store())).Abs() >= interval
		if f.present() == nil && len(f.Only) == 0 && (due || f.hasNewSuspect()) {
			outcome, err := f.CheckAndHeal(ctx, heal.Background, false)
			backlog = backlog || outcome.Changed()
			f.warnUnlessEnded(ctx, err)
		}
		if f.present() == nil && due {
			f.warnUnlessEnded(ctx, f.Detect(ctx))
		}
	}
}

// hasNewSuspect is false after a failure, which waits for the next round.
func (f *Flusher) hasNewSuspect() bool {
	return f.Store().HasSuspects() && spool.Spool(f.Home.Spool()).Failures()[healSource] == ""
}

func (f *Flusher) warnUnlessEnded(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		f.warnUnlessPassing(err)
	}
}

func (f *Flusher) warnUnlessPassing(err error) {
	if !isPassing(err) {
		f.Warn(err)
	}
}

// Detect runs the detectors on a sample, and leaves their findings for status.
func (f *Flusher) Detect(ctx context.Context) error {
	view, err := f.Store().View(f.Spools()...)
	if err != nil {
		return err
	}
	defer view.Close()
	_, err = (&doctor.Doctor{Home: f.Home, Settings: f.Settings, Depth: doctor.Sample}).Examine(ctx, view)
	return err
}
