package daemon

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/forget"
	"github.com/reel/reel/internal/store"
)

// Remove makes a removal, and carries it out on this machine. If it fails in the latter, the next run goes on.
func (f *Flusher) Remove(ctx context.Context, removal store.Removal) error {
	if err := f.publishRemoval(ctx, removal); err != nil {
		return err
	}
	return f.FinishRemovals(ctx)
}

func (f *Flusher) publishRemoval(ctx context.Context, removal store.Removal) error {
	f.recoverLedgers(ctx, removal)
	_, err := f.Store().Remove(ctx, removal)
	return err
}

// FinishRemovals carries out those that are pending. It waits for another process that is doing so.
func (f *Flusher) FinishRemovals(ctx context.Context) error {
	return errors.Join(f.scrubber().Finish(ctx), f.remover().Finish(ctx))
}

// resumeRemovals is FinishRemovals for a reader, which need not wait: it is not given what they cover.
func (f *Flusher) resumeRemovals(ctx context.Context) error {
	return errors.Join(f.scrubber().Finish(ctx), f.remover().Resume(ctx))
}

func (f *Flusher) remover() *forget.Remover {
	return &forget.Remover{Store: f.Store(), Spools: f.Spools(), Sources: f.sources, Drain: f.DrainAll, DropLake: f.dropLake}
}

// dropLake deletes the lake, once the archive has been mended from it. The next query or flush builds it again.
func (f *Flusher) dropLake(ctx context.Context) error {
	if _, err := os.Lstat(f.Store().LakeDir()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if _, err := f.Healer().SpareLake(ctx); err != nil {
		return err
	}
	return f.resetLake(ctx)
}

// screenedSink is never given what a removal covers, even one made after its frames were read.
type screenedSink struct {
	flush.Sink
	log store.Log
}

func (s screenedSink) Write(ctx context.Context, frames []flush.Frame) error {
	return s.log.Screen(ctx, frames, func(screened []flush.Frame) error { return s.Sink.Write(ctx, screened) })
}

// isScreened reports whether Screen has put in any stand-in.
func isScreened(frames, screened []flush.Frame) bool {
	return len(frames) > 0 && &frames[0] != &screened[0]
}

// wipeAfter has the ring wiped once frame seq is released, by this flusher or the next.
func (s *service) wipeAfter(seq uint64) error {
	s.wipeMark.Lock()
	defer s.wipeMark.Unlock()
	s.wipeThrough.Store(seq)
	return s.Store().MarkWipeDue(s.claim.ID)
}

// wipeIfDue takes out of the ring what a writer that knew of no removal has put there, once that is released.
func (s *service) wipeIfDue() error {
	through := s.wipeThrough.Load()
	if through == 0 {
		return nil
	}
	stats, err := s.ring.Stats()
	if err != nil || stats.First <= through {
		return err
	}
	if err := s.ring.Wipe(); err != nil {
		return err
	}
	s.wipeMark.Lock()
	defer s.wipeMark.Unlock()
	if !s.wipeThrough.CompareAndSwap(through, 0) {
		return nil
	}
	return s.Store().MarkWiped(s.claim.ID)
}

// restoreMarks tells a new spool of the sessions that were forgotten or expired before it was made.
func (s *service) restoreMarks() error {
	if s.spool == s.ownSpool() {
		if err := forget.RestoreExpiryMarks(s.Store(), s.spool); err != nil {
			return err
		}
	}
	if s.spool.HasMarks() {
		return nil
	}
	removed, err := s.Store().Removed()
	if err != nil {
		return err
	}
	return s.spool.MarkForgotten(removed.ForgottenSessions())
}
