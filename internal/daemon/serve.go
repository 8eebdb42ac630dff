package daemon

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/record/socket"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
	"github.com/reel/reel/ring/durable"
)

const (
	// syncDelay keeps the promise of a sync within a second, and lets appends share one.
	syncDelay = 250 * time.Millisecond
	// lookInterval is how often the overflow folder is read even with no notice
	// from the kernel, which a mount from another machine never gives.
	lookInterval = 5 * time.Second
	// kqueueLookInterval is for macOS, where a watch on the folder would hold each of its files open.
	kqueueLookInterval = 500 * time.Millisecond
	// stopLimit bounds the last flush after a request to stop.
	stopLimit = 10 * time.Second
)

// serve drains a spool until ctx ends or its ring is of no more use.
func (d *daemon) serve(ctx context.Context, sp spool.Spool) error {
	f, _ := d.live.current()
	s, err := f.open(sp, f.activeSinks())
	if err != nil {
		return err
	}
	sp.Report(archiveName, nil)
	running, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() { d.live.each(running, s.runSecondaries) })
	wg.Go(func() { s.keepListening(running) })
	err = s.run(ctx, d.active)
	stop()
	wg.Wait()
	if err == nil {
		err = s.lastFlush(ctx, d.live)
	} else if !errors.Is(err, ring.ErrReplaced) && !isRestart(err) {
		sp.Report(archiveName, err)
	}
	return errors.Join(err, s.close())
}

// lastFlush fails only if the archive does. Whatever it leaves is safe in the spool or the store.
func (s *service) lastFlush(ctx context.Context, settings *live) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancel()
	if err := s.present(); err != nil {
		return err
	}
	err := s.flushArchive(ctx)
	now, _ := settings.current()
	if next := now.reloaded(); !next.Settings.Lifts(now.Settings) {
		now = next // a change that lifts an exclusion may be half saved, and waits for the next flusher
	}
	if err := s.flushSecondaries(ctx, now, now.activeSinks(), s.flushSecondaryAtExit); err != nil {
		s.Warn(err)
	}
	if ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

// run keeps the ring synced and archived, and takes in overflow files.
func (s *service) run(ctx context.Context, active func()) error {
	ctx, stop := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	wg.Go(func() { s.keepSynced(ctx, active) })
	wg.Go(func() { s.watch(ctx) })
	if !slices.Contains(s.sinks, archiveName) {
		<-ctx.Done()
		return nil
	}
	return s.archive.Run(ctx)
}

// keepSynced syncs the ring soon after every append, however long a sink takes.
func (s *service) keepSynced(ctx context.Context, active func()) {
	for {
		stats, err := s.ring.Stats()
		if err == nil && stats.Last <= stats.Synced {
			err = s.ring.Wait(ctx, stats.Last+1)
		}
		if err == nil {
			active()
		}
		if !pause(ctx, syncDelay) {
			return
		}
		_ = s.ring.Sync() // the archive's loop syncs too, and reports
	}
}

// watch takes in overflow files as they appear, and passes nudges on to the loops.
func (s *service) watch(ctx context.Context) {
	var events <-chan fsnotify.Event
	var lost <-chan error
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer watcher.Close()
		events = watcher.Events
		lost = watcher.Errors
		err = errors.Join(durable.MkdirAll(s.spool.OverflowDir()), watcher.Add(string(s.spool)))
	}
	interval := kqueueLookInterval
	if runtime.GOOS != "darwin" && err == nil {
		interval = lookInterval
		err = watcher.Add(s.spool.OverflowDir())
	}
	if err != nil {
		s.Warn(err)
	}
	makeRoom := func() error {
		s.archive.Nudge()
		pause(ctx, waitPoll)
		return nil
	}
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for look, failed := true, s.spool.Failures()[overflowSource] != ""; ; {
		if look {
			s.spool.AnswerPing()
			s.warnUnlessEnded(ctx, s.wipeIfDue())
			err := s.takeOverflow(ctx, makeRoom)
			if ctx.Err() == nil && (err != nil || failed) {
				s.reporter(overflowSource)(err)
			}
			failed = err != nil
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			look = true
			s.noticeSocket(socket.SocketName) // kqueue says nothing of sockets
		case <-lost:
			look = true
		case e := <-events:
			look = !failed && e.Has(fsnotify.Create) && filepath.Dir(e.Name) == s.spool.OverflowDir()
			s.passNudge(filepath.Base(e.Name))
			s.noticeSocket(filepath.Base(e.Name))
		}
	}
}

func (s *service) passNudge(fileName string) {
	if fileName == spool.PingName {
		s.spool.AnswerPing()
		return
	}
	name, isNudge := strings.CutSuffix(fileName, spool.NudgeSuffix)
	if loop, runs := s.loops.Load(name); isNudge && runs {
		loop.(*flush.Loop).Nudge()
	}
}

// untilTick returns the time to the next multiple of d. Polls that wait for that wake an idle flusher together.
func untilTick(d time.Duration) time.Duration { return time.Until(time.Now().Truncate(d).Add(d)) }

// pause reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
