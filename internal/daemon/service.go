package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
	"github.com/reel/reel/ring/durable"
)

// archiveLinger lets a burst of events share a block. They are safe in the ring meanwhile.
const archiveLinger = 2 * time.Second

// overflowSource names the intake of overflow files, in reports.
const overflowSource = "overflow"

// service is one spool, open under its lock.
type service struct {
	*Flusher
	spool spool.Spool
	sinks []string
	ring  *ring.Ring
	claim *store.Claim
	sink  *archiveSink
	loop  *flush.Loop
	// loops has the *flush.Loop of each passive sink that is open, by its name.
	loops   sync.Map
	intake  intake
	closers []func() error

	socketChanged chan struct{}
}

func (f *Flusher) open(sp spool.Spool, sinks []string) (*service, error) {
	s := &service{Flusher: f, spool: sp, sinks: sinks, socketChanged: make(chan struct{}, 1)}
	if err := s.start(); err != nil {
		sp.Report(spool.ArchiveCursor, err)
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

// reporter returns a function that passes on a part's failures, and its recovery.
func (s *service) reporter(source string) func(error) {
	return func(err error) {
		if isPassing(err) {
			return
		}
		s.spool.Report(source, err)
		if err != nil {
			s.Warn(err)
		}
	}
}

func (s *service) start() (err error) {
	s.ring, err = s.OpenRing(s.spool)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.ring.Close)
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
	stats, err := s.ring.Stats()
	if err != nil {
		return err
	}
	s.sink = &archiveSink{Writer: s.claim.Archive.NewWriter(stats.First - 1), service: s}
	s.closers = append(s.closers, s.sink.Close)
	log := s.claim.Frames()
	log.Resolve = s.sink.resolve
	s.loop, err = flush.Open(log, spool.ArchiveCursor, pinnedSink{Sink: s.sink, flusher: s.Flusher}, flush.Options{
		Linger: archiveLinger, Urgent: codec.Urgent, Report: s.reporter(spool.ArchiveCursor),
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.loop.Close)
	if err := errors.Join(s.spool.RemoveUnfinished(), durable.RemoveUnfinished(string(s.claim.Bodies), 0), s.removeArchivedBodies()); err != nil {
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

// flush moves all that waits to the sinks.
func (s *service) flush(ctx context.Context) error {
	return errors.Join(s.flushArchive(ctx), s.flushPassives(ctx, s.wanted(s.Flusher, s.sinks), s.flushPassive))
}

// settle records how a part's last attempt ended, unless it was only cut short.
func (s *service) settle(ctx context.Context, source string, err error) error {
	if err == nil || ctx.Err() == nil && !isPassing(err) {
		s.spool.Report(source, err)
	}
	return err
}

// flushArchive does not let trouble with overflow files hold up the ring. They
// need the archive to make room, whichever sinks are wanted.
func (s *service) flushArchive(ctx context.Context) error {
	err := s.settle(ctx, overflowSource, s.takeOverflow(ctx, func() error { return s.loop.Flush(ctx) }))
	if !slices.Contains(s.sinks, spool.ArchiveCursor) {
		return err
	}
	return cmp.Or(s.settle(ctx, spool.ArchiveCursor, s.loop.Flush(ctx)), err)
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
	a.service.Store().NoteHooks(frames)
	if len(frames) > 0 {
		a.service.claim.NoteEnd(frames[len(frames)-1].Seq)
	}
	for _, o := range a.bodies {
		if err := a.service.claim.Bodies.Remove(o); err != nil {
			a.service.Warn(err)
		}
	}
	a.bodies = nil
	return nil
}
