package flusher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/spool"
)

// passiveLoop drives a passive sink for one spool.
type passiveLoop struct {
	name string
	// Loop is nil if err says why the sink cannot run, as after a mistake in its settings.
	*flush.Loop
	err error
}

func (s *service) startPassives(ctx context.Context) {
	for _, p := range s.passives() {
		if slices.Contains(s.sinks, p.name) {
			loop, err := s.startPassive(ctx, p)
			s.loops = append(s.loops, passiveLoop{name: p.name, Loop: loop, err: err})
		} else if p.off != "" {
			if err := s.forget(p.name); err != nil {
				s.Warn(err)
			}
		}
	}
}

func (s *service) startPassive(ctx context.Context, p passive) (*flush.Loop, error) {
	sink, err := p.open(ctx, s.claim.Log)
	if err != nil {
		return nil, err
	}
	if closer, ok := sink.(io.Closer); ok {
		s.closers = append(s.closers, closer.Close)
	}
	p.options.Passive, p.options.Report = true, s.reporter(p.name)
	loop, err := flush.Open(s.claim.Frames(), p.name, sink, p.options)
	if err == nil {
		s.closers = append(s.closers, loop.Close)
	}
	return loop, err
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

// runPassives returns once ctx has ended, or the ring is of no more use.
func (s *service) runPassives(ctx context.Context) {
	var wg sync.WaitGroup
	for _, l := range s.loops {
		if s.reporter(l.name)(l.err); l.err == nil {
			wg.Go(func() { _ = l.Run(ctx) }) // it ends only on what ends the archive's loop too
		}
	}
	wg.Wait()
}

// flushPassives serves the spool meanwhile: writers wait on the lock's holder, and must not wait on the network.
func (s *service) flushPassives(ctx context.Context, flushOne func(context.Context, passiveLoop) error) error {
	if len(s.loops) == 0 {
		return nil
	}
	serving, stop := context.WithCancel(ctx)
	served := make(chan error)
	go func() { served <- s.run(serving, func() {}) }()
	errs := make([]error, len(s.loops))
	var wg sync.WaitGroup
	for i, l := range s.loops {
		wg.Go(func() { errs[i] = flushOne(ctx, l) })
	}
	wg.Wait()
	stop()
	return errors.Join(append(errs, <-served)...)
}

func (s *service) flushPassive(ctx context.Context, l passiveLoop) error {
	if l.err != nil {
		s.spool.Report(l.name, l.err)
		return l.err
	}
	return s.settle(ctx, l.name, l.Flush(ctx))
}

// flushPassiveLast only warns, since what it leaves is safe in the archive.
func (s *service) flushPassiveLast(ctx context.Context, l passiveLoop) error {
	before, _ := spool.Position(s.ring, l.name)
	err := s.flushPassive(ctx, l)
	if err == nil || l.err != nil {
		return nil
	}
	if after, _ := spool.Position(s.ring, l.name); ctx.Err() != nil && after == before {
		err = fmt.Errorf("%s: no answer within %v", l.name, stopLimit)
		s.spool.Report(l.name, err)
	}
	s.Warn(fmt.Errorf("the next flush will finish the %s: %w", l.name, err))
	return nil
}
