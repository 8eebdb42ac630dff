package daemon

import (
	"context"
	"errors"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/store"
)

// The backlog is what is archived of the logs that no flusher serves: those of rings
// that were replaced, of sandboxes that are gone, and from the bucket.

// backlogScope says whether the remote sinks also get the logs that a flusher serves. A running
// flusher's cursors say that it is done, but perhaps with the bucket that the settings had a moment ago.
type backlogScope bool

const (
	unservedLogs  backlogScope = false
	servedLogsToo backlogScope = true
)

// flushBacklog gives the backlog to the secondary sinks among names.
func (f *Flusher) flushBacklog(ctx context.Context, names []string, scope backlogScope) error {
	view, err := f.View()
	if err != nil {
		return err
	}
	defer view.Close()
	var errs []error
	for _, s := range f.sinksNamed(names) {
		err := f.feedBacklog(ctx, s, view, scope)
		f.report(ctx, s.name+backlogSuffix, err)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (f *Flusher) feedBacklog(ctx context.Context, s sink, view *store.View, scope backlogScope) error {
	for _, log := range view.Logs {
		served := log.Ring != nil && view.SpoolOf(log).Locked()
		if !s.hasInBacklog(log, served, scope) {
			continue
		}
		if err := f.present(); err != nil {
			return err
		}
		if err := s.feedArchived(ctx, log); err != nil {
			return err
		}
	}
	if s.afterBacklog == nil {
		return nil
	}
	return s.afterBacklog(ctx, view)
}

func (s sink) hasInBacklog(log store.Log, served bool, scope backlogScope) bool {
	switch {
	case log.Pulled:
		return s.takesPulled
	case served:
		return s.remote && scope == servedLogsToo
	default:
		return true
	}
}

// feedArchived gives the sink what the archive has of a log.
func (s sink) feedArchived(ctx context.Context, log store.Log) error {
	last, err := log.Archive.Last()
	if err != nil {
		return err
	}
	archived := log.Frames()
	archived.Ring = nil
	return s.with(ctx, log, func(opened flush.Sink) error { return flush.Feed(ctx, archived, opened, last) })
}
