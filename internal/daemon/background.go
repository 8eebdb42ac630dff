package daemon

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reel/reel/internal/spool"
)

const (
	// backgroundDrainBytes is how much must wait in the ring to be worth taking the spool's lock. A quarter of a small ring will do.
	backgroundDrainBytes = 1 << 20
	backlogPoll          = time.Millisecond
	lullPoll             = 40 * time.Millisecond
	// maxTurn is how long an import keeps the lock. It then leaves it for turnGap, in which a command that waits will look.
	maxTurn = 500 * time.Millisecond
	turnGap = 2 * waitPoll
)

// drainInBackground archives what w appends while it goes on, until stop is called.
// That may leave the end unarchived. A failure is left for the caller's own drain to meet again.
func (f *Flusher) drainInBackground(ctx context.Context, w *spool.Writer) (stop func()) {
	start := func() (stop func()) {
		wanted, cancel := context.WithCancel(ctx)
		var wg sync.WaitGroup
		wg.Go(func() { f.takeTurns(ctx, wanted, w) })
		return func() {
			cancel()
			wg.Wait()
		}
	}
	stopTurns := start()
	drain := w.Drain
	w.Drain = func() error { // the ring is full, and must not wait for a batch to fill
		stopTurns()
		err := drain()
		stopTurns = start()
		return err
	}
	return func() { stopTurns() }
}

// takeTurns runs the archive's loop whenever there is a backlog and no flusher. When wanted ends
// it archives what there is, and when ctx does it gives that up.
func (f *Flusher) takeTurns(ctx, wanted context.Context, w *spool.Writer) {
	for pause(wanted, backlogPoll) {
		stats, err := w.Ring.Stats()
		if err != nil {
			return
		}
		if stats.UsedBytes < min(backgroundDrainBytes, stats.SizeBytes/4) {
			continue
		}
		if !w.Spool.Locked() && !w.Spool.HasResident() {
			err = f.withService(w.Spool, []string{archiveName}, func(s *service) error { return s.takeTurn(ctx, wanted) })
		}
		if err != nil && !errors.Is(err, spool.ErrBusy) {
			return
		}
		pause(wanted, turnGap) // also after the turn of another import
	}
}

func (s *service) takeTurn(ctx, wanted context.Context) error {
	turn, endTurn := context.WithTimeout(wanted, maxTurn)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer endTurn()
	wg.Go(func() {
		s.awaitLull(turn)
		endTurn()
	})
	if err := s.archive.Follow(ctx, turn.Done()); err != nil {
		return err
	}
	return s.flush(ctx) // for the overflow files of other writers
}

// awaitLull returns when nothing is being appended, a flusher is there to take over, or ctx ends.
func (s *service) awaitLull(ctx context.Context) {
	var last uint64
	for pause(ctx, lullPoll) {
		stats, err := s.ring.Stats()
		if err != nil || stats.Last == last || s.spool.HasResident() {
			return
		}
		last = stats.Last
	}
}
