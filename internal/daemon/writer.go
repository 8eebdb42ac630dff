package daemon

import (
	"context"
	"errors"
	"sync"

	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/spool"
)

// besideBytes is how much must wait in the ring to be worth a drain of its own.
const besideBytes = 4 << 20

// Writer returns a writer to the home's own spool that has it drained when it is
// full. The caller closes its ring.
func (f *Flusher) Writer(ctx context.Context) (*spool.Writer, error) {
	sp := spool.Spool(f.Home.Spool())
	r, err := f.OpenRing(sp)
	return &spool.Writer{
		Spool: sp, Ring: r, OverflowLimit: func() int64 { return f.Settings.Overflow.Limit.Bytes }, Drain: func() error { return f.Drain(ctx, sp) },
	}, err
}

// Target is Writer for an import, with what the settings now say is to be recorded.
func (f *Flusher) Target(ctx context.Context) (importer.Target, error) {
	now := f.reloaded().Settings
	if err := errors.Join(f.present(), now.CheckExclusions()); err != nil {
		return importer.Target{}, err
	}
	w, err := f.Writer(ctx)
	return importer.Target{Writer: w, Exclude: now.Exclusions(), Followed: now.Transcripts.Folders}, err
}

// DrainBeside archives what w appends while it goes on, until stop is called. The lock
// is free between drains, so a flusher can take over. A failure ends it, and comes again in the caller's own drain.
func (f *Flusher) DrainBeside(ctx context.Context, w *spool.Writer) (stop func()) {
	var turn sync.Mutex
	drain := w.Drain
	w.Drain = func() error {
		turn.Lock()
		defer turn.Unlock()
		return drain()
	}
	beside, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		for pause(beside, waitPoll) {
			stats, err := w.Ring.Stats()
			if err == nil && stats.UsedBytes >= besideBytes && !w.Spool.Locked() {
				err = w.Drain()
			}
			if err != nil {
				return
			}
		}
	})
	return func() {
		cancel()
		wg.Wait()
	}
}
