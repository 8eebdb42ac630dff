package daemon

import (
	"context"
	"errors"
	"slices"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

// archiveName names the primary sink. It is always on, and open for as long as its spool is served.
const archiveName = spool.ArchiveCursor

// openArchive sets s.archive.
func (s *service) openArchive() error {
	stats, err := s.ring.Stats()
	if err != nil {
		return err
	}
	if s.Store().IsWipeDue(s.claim.ID) {
		s.wipeThrough.Store(stats.Last)
	}
	writer := &archiveSink{Writer: s.claim.Archive.NewWriter(stats.First - 1), service: s}
	s.closers = append(s.closers, writer.Close)
	log := s.claim.StoredFrames() // Write applies the removals
	log.Resolve = writer.resolve
	options := flush.Options{Linger: burstLinger, Urgent: codec.Urgent, Report: s.reporter(archiveName), Preparer: writer}
	s.archive, err = s.openLoop(log, archiveName, writer, s.shared(options))
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.archive.Close)
	return nil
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
	err := a.service.claim.Screen(ctx, frames, func(screened []flush.Frame) error {
		if isScreened(frames, screened) {
			if err := a.service.wipeAfter(frames[len(frames)-1].Seq); err != nil {
				return err
			}
		}
		return a.Writer.Write(ctx, screened)
	})
	if err != nil {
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
