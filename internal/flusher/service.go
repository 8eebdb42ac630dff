package flusher

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
)

// archiveLinger lets a burst of events share a block. They are safe in the ring meanwhile.
const archiveLinger = 2 * time.Second

// service is one spool, open under its lock.
type service struct {
	*Flusher
	spool   spool.Spool
	ring    *ring.Ring
	claim   *store.Claim
	sink    *archiveSink
	loop    *flush.Loop
	intake  intake
	report  func(error)
	closers []func() error
}

func (f *Flusher) open(sp spool.Spool) (*service, error) {
	s := &service{Flusher: f, spool: sp}
	if err := s.start(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *service) start() (err error) {
	if s.ring, err = s.spool.OpenRing(ring.Options{SizeBytes: s.Settings.Ring.Size.Bytes}); err != nil {
		return err
	}
	s.closers = append(s.closers, s.ring.Close)
	if s.claim, err = s.Store().Claim(s.spool, s.ring); err != nil {
		return err
	}
	s.closers = append(s.closers, s.claim.Close)
	if s.claim.Diverged {
		if err := s.spool.ForgetCheckpoints(); err != nil {
			return err
		}
	}
	stats, err := s.ring.Stats()
	if err != nil {
		return err
	}
	s.sink = &archiveSink{Writer: s.claim.Archive.NewWriter(stats.First - 1), service: s}
	s.closers = append(s.closers, s.sink.Close)
	log := s.claim.Frames()
	log.Resolve = s.sink.resolve
	if s.loop, err = flush.Open(log, spool.ArchiveCursor, s.sink, flush.Options{
		Linger: archiveLinger, Urgent: codec.Urgent, Report: func(err error) { s.report(err) },
	}); err != nil {
		return err
	}
	s.closers = append(s.closers, s.loop.Close)
	if err := errors.Join(s.spool.RemoveUnfinished(), s.removeArchivedBodies()); err != nil {
		s.Warn(err)
	}
	return nil
}

func (s *service) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// flush moves all that waits to the sinks. Trouble with overflow files does not hold up the ring.
func (s *service) flush(ctx context.Context) error {
	err := s.takeOverflow(ctx, func() error { return s.loop.Flush(ctx) })
	if flushErr := s.loop.Flush(ctx); flushErr != nil {
		return flushErr
	}
	return err
}

// removeArchivedBodies finishes what a flusher that was killed after a write left undone.
func (s *service) removeArchivedBodies() error {
	origins, err := s.claim.Bodies.List()
	for _, o := range origins {
		// A stub still in the ring may be in a block that was never synced.
		stats, statsErr := s.ring.Stats()
		for e := range s.claim.Archive.Events(archive.Filter{Overflow: o.ID}) {
			if e.Detail[codec.DetailOverflow] == o.String() && statsErr == nil && e.Seq < stats.First {
				err = errors.Join(err, s.claim.Bodies.Remove(o))
			}
		}
	}
	return err
}

// archiveSink is the archive, and what the spool needs done around a write to it.
type archiveSink struct {
	*archive.Writer
	service *service
	bodies  []store.Origin // read for the batch that is being gathered
}

func (a *archiveSink) resolve(payload []byte) ([]byte, error) {
	if o, ok := store.StubOrigin(payload); ok {
		a.bodies = append(a.bodies, o)
	}
	return a.service.claim.Bodies.Resolve(payload)
}

// Position is asked whenever a batch has been given up.
func (a *archiveSink) Position(ctx context.Context) (uint64, error) {
	a.bodies = nil
	return a.Writer.Position(ctx)
}

func (a *archiveSink) Write(ctx context.Context, frames []flush.Frame) error {
	// A lost frame may have been part of a transcript, which only a new capture can mend.
	if slices.ContainsFunc(frames, func(f flush.Frame) bool { return f.Lost }) {
		if err := a.service.spool.ForgetCheckpoints(); err != nil {
			a.service.Warn(err)
		}
	}
	if err := a.Writer.Write(ctx, frames); err != nil {
		return err
	}
	for _, o := range a.bodies {
		if err := a.service.claim.Bodies.Remove(o); err != nil {
			a.service.Warn(err)
		}
	}
	a.bodies = nil
	return nil
}
