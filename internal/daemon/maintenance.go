package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/heal"
	"github.com/reel/reel/internal/store"
)

// maintenancePoll is how often a flusher looks for work that is due. Even when that is overdue, the sinks get this long to catch up first.
const maintenancePoll = 10 * time.Second

// maintain flushes the backlog whenever a log may have joined it, which retired announces.
// When they are due, it checks and heals the store, sends a heartbeat and runs the detectors.
func (f *Flusher) maintain(ctx context.Context, retired <-chan struct{}) {
	interval := f.Settings.Doctor.Interval.Duration
	backlogWaits := true
	var backlogTried time.Time
	for f.present() == nil {
		if backlogWaits && time.Since(backlogTried) >= f.Settings.Upload.Interval.Duration {
			err := f.flushBacklog(ctx, f.activeSinks(), unservedLogs)
			backlogWaits = err != nil
			backlogTried = time.Now()
			f.warnUnlessEnded(ctx, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-retired:
			backlogWaits = true
			backlogTried = time.Time{}
			continue
		case <-time.After(min(maintenancePoll, interval)):
		}
		if f.present() == nil && len(f.Only) == 0 {
			f.warnUnlessEnded(ctx, f.FinishRemovals(ctx))
			f.warnUnlessEnded(ctx, f.expireIfDue(ctx))
		}
		due := time.Since(doctor.LastRun(f.Store())).Abs() >= interval
		if f.present() == nil && len(f.Only) == 0 && (due || f.hasNewSuspect()) {
			outcome, err := f.checkAndHeal(ctx, heal.Background)
			backlogWaits = backlogWaits || outcome.Changed()
			f.warnUnlessEnded(ctx, err)
		}
		if f.present() == nil && due {
			f.tidyCheckpoints()
			_, err := f.beatIfDue(ctx)
			f.warnUnlessEnded(ctx, errors.Join(err, f.detect(ctx)))
		}
	}
}

// hasNewSuspect is false after a failure, which waits for the next round.
func (f *Flusher) hasNewSuspect() bool {
	return f.Store().HasSuspects() && f.ownSpool().Failures()[healSource] == ""
}

// detect runs the detectors on a sample, and leaves their findings for status.
func (f *Flusher) detect(ctx context.Context) error {
	return f.withView(func(view *store.View) error { return doctor.Detect(ctx, f.Home, f.Settings, view) })
}
