package daemon

import (
	"context"
	"errors"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/spool"
)

// Each part of the flusher leaves its current failure in a spool under its name, where status finds it.
// A sink has up to three parts: its loop, its backlog and its upkeep.
const (
	backlogSuffix = "-backlog"
	upkeepSuffix  = "-upkeep"
)

// isRestart reports whether an error only says that the flusher is about to start again, or to stop.
func isRestart(err error) bool { return errors.Is(err, config.ErrChanged) || errors.Is(err, ErrGone) }

// report records how work for the whole home ended, unless it was only cut short.
func (f *Flusher) report(ctx context.Context, part string, err error) {
	if ctx.Err() == nil && !isRestart(err) {
		f.ownSpool().Report(part, err)
	}
}

func clearReports(sp spool.Spool, sinkName string) {
	for _, suffix := range []string{"", backlogSuffix, upkeepSuffix} {
		sp.Report(sinkName+suffix, nil)
	}
}

func (f *Flusher) warnUnlessEnded(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		f.warnUnlessRestart(err)
	}
}

func (f *Flusher) warnUnlessRestart(err error) {
	if !isRestart(err) {
		f.Warn(err)
	}
}

// reporter returns a function that passes on a part's failures, and its recovery.
func (s *service) reporter(part string) func(error) {
	return func(err error) {
		if isRestart(err) {
			return
		}
		s.spool.Report(part, err)
		if err != nil {
			s.Warn(err)
		}
	}
}

// reportAttempt records how a part's attempt on this spool ended, unless it was only cut short. It returns err.
func (s *service) reportAttempt(ctx context.Context, part string, err error) error {
	if err == nil || ctx.Err() == nil && !isRestart(err) {
		s.spool.Report(part, err)
	}
	return err
}
