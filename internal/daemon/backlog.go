package daemon

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

// backlogSuffix follows a sink's name in reports about logs that no flusher serves.
const backlogSuffix = "-backlog"

// flushBacklog gives the passive sinks what is archived of the logs that no flusher
// serves: those of rings that were replaced, of sandboxes that are gone, and from the bucket.
//
// With served, the sinks on other machines get the other logs too. A running flusher's
// cursors say that it is done, but perhaps with the bucket that the settings had a moment ago.
func (f *Flusher) flushBacklog(ctx context.Context, sinks []string, served bool) error {
	view, err := f.Store().View(f.Spools()...)
	if err != nil {
		return err
	}
	defer view.Close()
	var errs []error
	for _, p := range slices.Backward(f.passives()) { // the upload, which may hang on the network, comes last
		if !slices.Contains(sinks, p.name) {
			continue
		}
		var err error
		for _, log := range view.Logs {
			isServed := log.Ring != nil && view.SpoolOf(log).Locked()
			if err != nil || log.Pulled && !p.takesPulled || isServed && (!served || !p.leaves) {
				continue
			}
			err = f.present()
			if err == nil {
				err = p.catchUp(ctx, log)
			}
		}
		if err == nil && p.name == spool.UploadCursor {
			err = f.reviseUploads(ctx, view)
		}
		errs = append(errs, err)
		if ctx.Err() == nil && !isPassing(err) {
			spool.Spool(f.Home.Spool()).Report(p.name+backlogSuffix, err)
		}
	}
	return errors.Join(errs...)
}

// reviseUploads sends what objects lack and should have.
func (f *Flusher) reviseUploads(ctx context.Context, view *store.View) error {
	r, err := bucket.Open(ctx, f.Home, f.Settings)
	if err != nil {
		return err
	}
	for _, log := range view.Logs {
		if log.Pulled {
			continue
		}
		if _, err := r.Revise(ctx, log); err != nil {
			return err
		}
	}
	return nil
}

func (p passive) catchUp(ctx context.Context, log store.Log) (err error) {
	last, err := log.Archive.Last()
	if err != nil {
		return err
	}
	sink, err := p.open(ctx, log)
	if err != nil {
		return err
	}
	if closer, ok := sink.(io.Closer); ok {
		defer func() { err = errors.Join(err, closer.Close()) }()
	}
	log.Ring = nil // all that is wanted is in the archive
	return flush.Feed(ctx, log.Frames(), sink, last)
}
