package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/spool"
)

// reopenPause is how long a sink waits before it reads again what is outside the settings, such as credentials.
const reopenPause = 10 * time.Second

// wanted returns the passive sinks of f's settings that are among names, and removes the traces of those that are off.
func (s *service) wanted(f *Flusher, names []string) []passive {
	var wanted []passive
	for _, p := range f.passives() {
		if slices.Contains(names, p.name) {
			wanted = append(wanted, p)
		} else if p.off != "" {
			if err := s.forget(p.name); err != nil {
				s.Warn(err)
			}
		}
	}
	return wanted
}

// forget removes the traces of a sink that the settings no longer have, which
// status would show and hooks would wait for.
func (s *service) forget(name string) error {
	s.spool.Report(name, nil)
	s.spool.Report(name+backlogSuffix, nil)
	if _, found := spool.Position(s.ring, name); !found {
		return nil
	}
	c, err := cursor.Open(s.ring, name, cursor.Options{Passive: true})
	if err != nil {
		return err
	}
	return c.Remove()
}

// drive opens a sink and its loop for as long as use runs. Nudges reach the loop meanwhile.
func (s *service) drive(ctx context.Context, p passive, use func(*flush.Loop) error) (err error) {
	sink, err := p.open(ctx, s.claim.Log)
	if err != nil {
		return err
	}
	if closer, ok := sink.(io.Closer); ok {
		defer func() { err = errors.Join(err, closer.Close()) }()
	}
	p.options.Passive = true
	loop, err := flush.Open(s.claim.Frames(), p.name, pinnedSink{Sink: sink, flusher: s.Flusher}, p.options)
	if err != nil {
		return err
	}
	s.loops.Store(p.name, loop)
	defer s.loops.Delete(p.name)
	return errors.Join(use(loop), loop.Close())
}

// runPassives runs the sinks of f's settings until ctx ends, or the ring is of no more use.
func (s *service) runPassives(ctx context.Context, f *Flusher) {
	var wg sync.WaitGroup
	for _, p := range s.wanted(f, f.sinks()) {
		s.spool.Report(p.name, nil)
		wg.Go(func() { s.keepRunning(ctx, p) })
	}
	wg.Wait()
}

// keepRunning opens a sink again after it could not be opened, or its credentials were refused.
func (s *service) keepRunning(ctx context.Context, p passive) {
	report := s.reporter(p.name)
	for failed := false; ; failed = true {
		attempt, giveUp := context.WithCancel(ctx)
		p.options.Report = func(err error) {
			report(err)
			if errors.Is(err, upload.ErrCredentials) {
				giveUp()
			}
		}
		ran := false
		err := s.drive(attempt, p, func(loop *flush.Loop) error {
			if failed { // the loop reports only the end of failures that it has seen itself
				if err := loop.Flush(attempt); err != nil {
					return err
				}
				report(nil)
			}
			ran = loop.Run(attempt) != nil // that ends the archive's loop too
			return nil
		})
		giveUp()
		if ran || ctx.Err() != nil {
			return
		}
		if err != nil {
			report(err)
		}
		if !pause(ctx, reopenPause) {
			return
		}
	}
}

// flushPassives serves the spool meanwhile: writers wait on the lock's holder, and must not wait on the network.
func (s *service) flushPassives(ctx context.Context, passives []passive, flushOne func(context.Context, passive) error) error {
	if len(passives) == 0 {
		return nil
	}
	serving, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() { served <- s.run(serving, func() {}) }()
	errs := make([]error, len(passives))
	var wg sync.WaitGroup
	for i, p := range passives {
		wg.Go(func() { errs[i] = flushOne(ctx, p) })
	}
	wg.Wait()
	stop()
	return errors.Join(append(errs, <-served)...)
}

func (s *service) flushPassive(ctx context.Context, p passive) error {
	return s.settle(ctx, p.name, s.drive(ctx, p, func(loop *flush.Loop) error { return loop.Flush(ctx) }))
}

// flushPassiveLast only warns, since what it leaves is safe in the archive.
func (s *service) flushPassiveLast(ctx context.Context, p passive) error {
	before, _ := spool.Position(s.ring, p.name)
	err := s.flushPassive(ctx, p)
	if err == nil || isPassing(err) {
		return nil
	}
	if after, _ := spool.Position(s.ring, p.name); ctx.Err() != nil && after == before {
		err = fmt.Errorf("%s: no answer within %v", p.name, stopLimit)
		s.spool.Report(p.name, err)
	}
	s.Warn(fmt.Errorf("the next flush will finish the %s: %w", p.name, err))
	return nil
}
