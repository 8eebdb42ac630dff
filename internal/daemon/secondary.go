package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/spool"
)

// reopenPause is how long a sink waits before it reads again what is outside the settings, such as credentials.
const reopenPause = 10 * time.Second

// removeOffSinks removes the traces of the sinks that f's settings have off, which
// status would show and hooks would wait for.
func (s *service) removeOffSinks(f *Flusher) {
	for _, secondary := range f.secondarySinks() {
		if secondary.whyOff() == nil {
			continue
		}
		clearReports(s.spool, secondary.name)
		if err := s.removeCursor(secondary.name); err != nil {
			s.Warn(err)
		}
	}
}

func (s *service) removeCursor(name string) error {
	if _, found := spool.Position(s.ring, name); !found {
		return nil
	}
	c, err := awaitCursor(func() (*cursor.Cursor, error) {
		return cursor.Open(s.ring, name, cursor.Options{Passive: true})
	})
	if err != nil {
		return err
	}
	return c.Remove()
}

// withLoop opens a secondary sink and its loop for as long as use runs.
func (s *service) withLoop(ctx context.Context, secondary sink, frames flush.Log, use func(*flush.Loop) error) error {
	return secondary.with(ctx, s.claim.Log, func(opened flush.Sink) error {
		options := secondary.options
		options.Passive = true
		loop, err := s.openLoop(frames, secondary.name, opened, options)
		if err != nil {
			return err
		}
		defer s.loops.Delete(secondary.name)
		return errors.Join(use(loop), loop.Close())
	})
}

// runSecondaries runs the sinks of f's settings until ctx ends, or the ring is of no more use.
func (s *service) runSecondaries(ctx context.Context, f *Flusher) {
	s.removeOffSinks(f)
	if err := s.stampNext(f); err != nil {
		s.Warn(err)
	}
	var wg sync.WaitGroup
	for _, secondary := range f.sinksNamed(f.activeSinks()) {
		s.spool.Report(secondary.name, nil)
		wg.Go(func() { s.keepRunning(ctx, secondary) })
	}
	wg.Wait()
}

// keepRunning opens a sink again after it could not be opened, or asked for that.
func (s *service) keepRunning(ctx context.Context, secondary sink) {
	for isRetry := false; ; isRetry = true {
		ringEnded, err := s.runSecondary(ctx, secondary, isRetry)
		if ringEnded || ctx.Err() != nil {
			return
		}
		if err != nil {
			s.reporter(secondary.name)(err)
		}
		if !pause(ctx, reopenPause) {
			return
		}
	}
}

// runSecondary opens a sink once. If the ring has ended, so has the archive's loop, which reports it.
func (s *service) runSecondary(ctx context.Context, secondary sink, isRetry bool) (ringEnded bool, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	report := s.reporter(secondary.name)
	secondary.options = s.shared(secondary.options)
	secondary.options.Report = func(err error) {
		report(err)
		if err != nil && errors.Is(err, secondary.errReopen) {
			stop()
		}
	}
	err = s.withLoop(ctx, secondary, s.claim.Frames(), func(loop *flush.Loop) error {
		if isRetry { // the loop reports only the end of failures that it has seen itself
			if err := loop.Flush(ctx); err != nil {
				return err
			}
			report(nil)
		}
		ringEnded = loop.Run(ctx) != nil
		return nil
	})
	return ringEnded, err
}

// flushSecondaries calls flushOne for each of f's secondary sinks among names, all at once. It serves
// the spool meanwhile: writers wait on the lock's holder, and must not wait on the network.
func (s *service) flushSecondaries(ctx context.Context, f *Flusher, names []string, flushOne func(context.Context, sink) error) error {
	s.removeOffSinks(f)
	secondaries := f.sinksNamed(names)
	if len(secondaries) == 0 {
		return nil
	}
	serving, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() { served <- s.run(serving, func() {}) }()
	err := joinAll(secondaries, func(secondary sink) error { return flushOne(ctx, secondary) })
	stop()
	return errors.Join(err, <-served)
}

// flushSecondary is for a command that waits.
func (s *service) flushSecondary(ctx context.Context, secondary sink) error {
	if secondary.isSlowest {
		return s.flushFrom(ctx, secondary, s.claim.FramesAhead())
	}
	secondary.options = s.shared(secondary.options)
	return s.flushFrom(ctx, secondary, s.claim.Frames())
}

func (s *service) flushFrom(ctx context.Context, secondary sink, frames flush.Log) error {
	err := s.withLoop(ctx, secondary, frames, func(loop *flush.Loop) error { return loop.Flush(ctx) })
	return s.reportAttempt(ctx, secondary.name, err)
}

// flushSecondaryAtExit only warns, since what it leaves is safe in the archive.
func (s *service) flushSecondaryAtExit(ctx context.Context, secondary sink) error {
	before, _ := spool.Position(s.ring, secondary.name)
	secondary.options = s.shared(secondary.options)
	err := s.flushFrom(ctx, secondary, s.claim.Frames())
	if err == nil || isRestart(err) {
		return nil
	}
	after, _ := spool.Position(s.ring, secondary.name)
	if ctx.Err() != nil && after == before {
		err = fmt.Errorf("%s: no answer within %v", secondary.name, stopLimit)
		s.spool.Report(secondary.name, err)
	}
	s.Warn(fmt.Errorf("the next flush will finish the %s: %w", secondary.name, err))
	return nil
}

// joinAll calls work for all items at once. One failure stops no other.
func joinAll[T any](items []T, work func(T) error) error {
	errs := make([]error, len(items))
	var wg sync.WaitGroup
	for i, item := range items {
		wg.Go(func() { errs[i] = work(item) })
	}
	wg.Wait()
	return errors.Join(errs...)
}
