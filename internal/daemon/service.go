package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
	"github.com/reel/reel/ring/durable"
)

// overflowSource names the intake of overflow files, in reports.
const overflowSource = "overflow"

// sharedBatchBytes bounds each sink's batch where many run at once, since all may hold one.
const sharedBatchBytes = 4 << 20

// service is one spool, open under its lock.
type service struct {
	*Flusher
	spool spool.Spool
	sinks []string
	ring  *ring.Ring
	claim *store.Claim
	// archive is the primary sink's loop, and loops has the *flush.Loop of every sink that is open, by its name.
	archive *flush.Loop
	loops   sync.Map
	intake  intake
	closers []func() error

	socketChanged chan struct{}
	// wipeThrough is the last frame of a batch that had something removed in it, until the ring has been wiped of that. Then it is 0.
	wipeThrough atomic.Uint64
	// wipeMark keeps that in step with the mark in the store.
	wipeMark sync.Mutex
}

func (f *Flusher) open(sp spool.Spool, sinks []string) (*service, error) {
	s := &service{Flusher: f, spool: sp, sinks: sinks, socketChanged: make(chan struct{}, 1)}
	if err := s.start(); err != nil {
		sp.Report(archiveName, err)
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *service) start() (err error) {
	s.ring, err = s.OpenRing(s.spool)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.ring.Close, s.wipeIfDue)
	s.claim, err = s.Store().Claim(s.spool, s.ring)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.claim.Close)
	if s.claim.Diverged {
		if err := s.spool.ForgetCheckpoints(); err != nil {
			return err
		}
	}
	if err := s.openArchive(); err != nil {
		return err
	}
	if err := errors.Join(s.stampWaiting(), s.removeLeftovers(), s.restoreMarks()); err != nil {
		s.Warn(err)
	}
	return nil
}

// removeLeftovers cleans up after a flusher that was killed.
func (s *service) removeLeftovers() error {
	return errors.Join(s.spool.RemoveUnfinished(), durable.RemoveUnfinished(string(s.claim.Bodies), 0), s.removeArchivedBodies())
}

// shared returns the options for a sink that runs beside the service's others.
func (s *service) shared(options flush.Options) flush.Options {
	if len(s.sinks) > 2 {
		options.BatchBytes = min(cmp.Or(options.BatchBytes, sharedBatchBytes), sharedBatchBytes)
	}
	return options
}

// openLoop returns a sink's loop, which nudges reach until it is deleted from s.loops.
func (s *service) openLoop(log flush.Log, name string, opened flush.Sink, options flush.Options) (*flush.Loop, error) {
	loop, err := awaitCursor(func() (*flush.Loop, error) {
		return flush.Open(log, name, pinnedSink{Sink: opened, flusher: s.Flusher}, options)
	})
	if err == nil {
		s.loops.Store(name, loop)
	}
	return loop, err
}

func (s *service) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// flush moves all that waits to the sinks.
func (s *service) flush(ctx context.Context) error {
	return errors.Join(s.flushArchive(ctx), s.flushSecondaries(ctx, s.Flusher, s.sinks, s.flushSecondary))
}

// flushArchive does not let trouble with overflow files hold up the ring. They
// need the archive to make room, whichever sinks are wanted.
func (s *service) flushArchive(ctx context.Context) error {
	err := s.reportAttempt(ctx, overflowSource, s.takeOverflow(ctx, func() error { return s.archive.Flush(ctx) }))
	if !slices.Contains(s.sinks, archiveName) {
		return err
	}
	return cmp.Or(s.reportAttempt(ctx, archiveName, s.archive.Flush(ctx)), err)
}
