package flusher

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/remote"
	"github.com/reel/reel/internal/spool"
)

// backlogSource names the upload of logs that no flusher serves, in reports.
const backlogSource = "backlog"

// startUpload opens the upload's loop. A mistake in its settings is reported, and stops no other sink.
func (s *service) startUpload(ctx context.Context) (err error) {
	r, err := remote.Open(ctx, s.Store(), s.Settings.Upload)
	if err != nil {
		return err
	}
	sink, err := r.Sink(s.claim.Log, s.Warn)
	if err != nil {
		return err
	}
	s.upload, err = flush.Open(s.claim.Frames(), spool.UploadCursor, sink, flush.Options{
		Passive: true, BatchBytes: upload.BatchBytes, Linger: s.Settings.Upload.Interval.Duration, Urgent: upload.Urgent,
		Backoff: 200 * time.Millisecond, Report: s.reporter(spool.UploadCursor),
	})
	if err == nil {
		s.closers = append(s.closers, s.upload.Close)
	}
	return err
}

func (s *service) uploaded() uint64 {
	seq, _ := spool.Position(s.ring, spool.UploadCursor)
	return seq
}

// forgetUpload removes the traces of an upload that the settings no longer have,
// which status would show and hooks would wait for.
func (s *service) forgetUpload() error {
	if _, uploads := spool.Position(s.ring, spool.UploadCursor); !uploads {
		return nil
	}
	s.spool.Report(spool.UploadCursor, nil)
	s.spool.Report(backlogSource, nil)
	c, err := cursor.Open(s.ring, spool.UploadCursor, cursor.Options{Passive: true})
	if err != nil {
		return err
	}
	return c.Remove()
}

// UploadBacklog uploads what is archived of the logs that no flusher serves: those
// of rings that were replaced, and of sandboxes that are gone.
func (f *Flusher) UploadBacklog(ctx context.Context) (err error) {
	if !slices.Contains(f.sinks(), spool.UploadCursor) {
		return nil
	}
	defer func() {
		if ctx.Err() == nil {
			spool.Spool(f.Home.Spool()).Report(backlogSource, err)
		}
	}()
	r, err := remote.Open(ctx, f.Store(), f.Settings.Upload)
	if err != nil {
		return err
	}
	view, err := f.Store().View(f.Spools()...)
	if err != nil {
		return err
	}
	defer view.Close()
	for _, log := range view.Logs {
		if log.Pulled || log.Ring != nil && view.SpoolOf(log).FlusherRunning() {
			continue
		}
		sink, err := r.Sink(log, f.Warn)
		last, lastErr := log.Archive.Last()
		if err = errors.Join(err, lastErr); err == nil {
			err = sink.CatchUp(ctx, last)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tend uploads the backlog whenever a log may have joined it, and runs the detectors when they are due.
func (f *Flusher) tend(ctx context.Context, retired <-chan struct{}) {
	for backlog := true; ; {
		if backlog {
			err := f.UploadBacklog(ctx)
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
