package flusher

import (
	"context"
	"time"

	"github.com/reel/reel/internal/doctor"
)

// tend flushes the backlog whenever a log may have joined it, and runs the detectors when they are due.
func (f *Flusher) tend(ctx context.Context, retired <-chan struct{}) {
	for backlog := true; ; {
		if backlog {
			err := f.flushBacklog(ctx, f.sinks())
			if backlog = err != nil; backlog && ctx.Err() == nil {
				f.Warn(err)
			}
		}
		wait := f.Settings.Doctor.Interval.Duration - time.Since(doctor.LastRun(f.Store()))
		if backlog {
			wait = min(wait, f.Settings.Upload.Interval.Duration)
		}
		select {
		case <-ctx.Done():
			return
		case <-retired:
			backlog = true
		// Even when they are overdue, the sinks get a moment to catch up first.
		case <-time.After(max(wait, min(detectorDelay, f.Settings.Doctor.Interval.Duration))):
		}
		if time.Since(doctor.LastRun(f.Store())).Abs() >= f.Settings.Doctor.Interval.Duration {
			if err := f.Detect(ctx); err != nil && ctx.Err() == nil {
				f.Warn(err)
			}
		}
	}
}

const detectorDelay = 10 * time.Second

// Detect runs the detectors on a sample, and leaves their findings for status.
func (f *Flusher) Detect(ctx context.Context) error {
	view, err := f.Store().View(f.Spools()...)
	if err != nil {
		return err
	}
	defer view.Close()
	_, err = (&doctor.Doctor{Store: f.Store(), Settings: f.Settings, Depth: doctor.Sample}).Examine(ctx, view)
	return err
}
