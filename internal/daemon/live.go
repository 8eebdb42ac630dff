package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/reel/reel/flush"
)

const (
	// settingsPoll is how often a running flusher reads config.toml. Whatever leaves the machine reads it again first.
	settingsPoll = time.Second
	// savePause lets an editor that has emptied the file finish writing it.
	savePause = 250 * time.Millisecond
)

// ErrGone reports a home or a store that was deleted or replaced under a flusher.
var ErrGone = errors.New("has been deleted or replaced, so the flusher stops")

// reloaded returns the flusher with the settings as they are now. A Flusher's own never change.
func (f *Flusher) reloaded() *Flusher {
	next := *f
	next.Settings, _ = f.Home.Settings() // each part asks about the mistakes that bear on it
	return &next
}

// pinned returns a flusher that works only for as long as the store is the one that is there now. The caller closes its pin.
func (f *Flusher) pinned() (*Flusher, error) {
	if _, err := f.Store().ID(); err != nil {
		return nil, err
	}
	pin, err := os.Open(f.Store().IDPath()) // while it is open, no other file gets its inode
	next := *f
	next.pin = pin
	return &next, err
}

// present fails with ErrGone if the pinned store is not there. Ask it before whatever would build a part of the home again.
func (f *Flusher) present() error {
	if f.pin == nil {
		return nil
	}
	pinned, err := f.pin.Stat()
	if err != nil {
		return err
	}
	now, err := os.Stat(f.Store().IDPath())
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(pinned, now) {
		return fmt.Errorf("%s %w", f.Store(), ErrGone)
	}
	return err
}

// pinnedSink is a sink that does nothing once the store is gone.
type pinnedSink struct {
	flush.Sink
	flusher *Flusher
}

func (s pinnedSink) Position(ctx context.Context) (uint64, error) {
	if err := s.flusher.present(); err != nil {
		return 0, err
	}
	return s.Sink.Position(ctx)
}

func (s pinnedSink) Write(ctx context.Context, frames []flush.Frame) error {
	if err := s.flusher.present(); err != nil {
		return err
	}
	return s.Sink.Write(ctx, frames)
}

// live has a running flusher's current settings. Any goroutine may use it.
type live struct {
	mu      sync.Mutex
	flusher *Flusher
	// outdated ends when those settings do.
	outdated context.Context
	outdate  context.CancelFunc
}

func newLive(f *Flusher) *live {
	l := &live{outdate: func() {}}
	l.adopt(f)
	return l
}

func (l *live) adopt(f *Flusher) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outdate()
	l.flusher = f
	l.outdated, l.outdate = context.WithCancel(context.Background())
}

func (l *live) current() (*Flusher, context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.flusher, l.outdated
}

// each runs work under the current settings, and again whenever they change, until
// ctx ends. The context that work gets ends at the change.
func (l *live) each(ctx context.Context, work func(context.Context, *Flusher)) {
	for ctx.Err() == nil {
		f, outdated := l.current()
		round, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(outdated, cancel)
		work(round, f)
		<-round.Done()
		stop()
		cancel()
	}
}

// watch keeps the settings current until ctx ends, or fails when the home is gone.
func (l *live) watch(ctx context.Context) error {
	for pause(ctx, untilTick(settingsPoll)) {
		f, _ := l.current()
		if err := f.present(); errors.Is(err, ErrGone) {
			return err
		}
		if f.Home.Confirm(f.Settings) == nil {
			continue
		}
		next := f.reloaded()
		if next.Settings.Same(f.Settings) || !pause(ctx, savePause) || !next.reloaded().Settings.Same(next.Settings) {
			continue
		}
		// A home that is being deleted may lose this file long before its store.
		if _, err := os.Lstat(f.Home.Config()); err != nil && next.Settings.Lifts(f.Settings) {
			return fmt.Errorf("%s %w", f.Home.Config(), ErrGone)
		}
		f.Log().Info("the settings have changed")
		if err := next.Settings.Check(); err != nil {
			f.Warn(err)
		}
		l.adopt(next)
	}
	return nil
}
