package daemon

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

const (
	// lockPatience outlasts a process that only probes a lock, or is on its way out.
	lockPatience = time.Second
	lockPoll     = 50 * time.Millisecond
	retryPause   = 2 * time.Second
)

// Run serves the spools in the settings and the extra ones, and follows the folders, until
// ctx ends or, with exitWhenIdle, until nothing has been recorded for the idle time. It
// obeys the settings as they change. It fails at the start if no spool can be served,
// and with ErrGone when its home is deleted.
func (f *Flusher) Run(ctx context.Context, extra []string, exitWhenIdle bool) error {
	f, err := f.pinned()
	if err != nil {
		return err
	}
	defer f.pin.Close()
	for {
		d := &daemon{live: newLive(f), extra: extra, retired: make(chan struct{}, 1), serving: map[spool.Spool]context.CancelFunc{}}
		if err := d.run(ctx, exitWhenIdle); err != nil || ctx.Err() != nil {
			return err
		}
		// A hook that appended just now saw the lock held, and started nobody.
		f = f.reloaded()
		if !slices.ContainsFunc(f.Spools(extra...), f.needsFlusher) {
			return nil
		}
	}
}

func (f *Flusher) needsFlusher(sp spool.Spool) bool {
	r, err := sp.OpenRing(ring.Options{MustExist: true})
	if err != nil {
		return false
	}
	defer r.Close()
	goal, err := sp.Goal(r, f.activeSinks()...)
	if err != nil {
		return false
	}
	left, err := goal.Left()
	return err == nil && left > 0 && !sp.HasResident() && len(sp.Failures()) == 0
}

// daemon is one run of a flusher that stays.
type daemon struct {
	live  *live
	extra []string
	// active is called whenever there are new frames, and retired is told when a log has lost its ring.
	active  func()
	retired chan struct{}

	// serving ends the service of each spool.
	serving  map[spool.Spool]context.CancelFunc
	services sync.WaitGroup
	mu       sync.Mutex
	failures []error
}

func (d *daemon) run(ctx context.Context, exitWhenIdle bool) error {
	f, _ := d.live.current()
	residentLocks, err := f.lockAllResident(ctx, f.Spools(d.extra...))
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	d.active = func() {}
	if exitWhenIdle {
		idle := time.AfterFunc(f.Settings.Flush.Idle.Duration, stop)
		defer idle.Stop()
		d.active = func() {
			now, _ := d.live.current()
			idle.Reset(now.Settings.Flush.Idle.Duration)
		}
	}
	// The spools are served until the follower has had its last word.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	for sp, resident := range residentLocks {
		d.start(serving, sp, resident)
	}

	var gone error
	var background sync.WaitGroup
	background.Go(func() {
		gone = d.live.watch(ctx)
		stop()
	})
	background.Go(func() { d.live.each(ctx, func(ctx context.Context, f *Flusher) { f.maintain(ctx, d.retired) }) })
	background.Go(func() { d.live.each(ctx, func(ctx context.Context, f *Flusher) { f.upkeepLoop(ctx) }) })
	background.Go(func() { d.live.each(ctx, func(ctx context.Context, f *Flusher) { f.repackLoop(ctx) }) })
	d.live.each(ctx, func(ctx context.Context, f *Flusher) {
		d.active()
		d.serveOnly(serving, f.Spools(d.extra...))
		f.follow(ctx)
	})
	stopServing()
	background.Wait()
	d.services.Wait()
	if gone != nil {
		return gone
	}
	return errors.Join(d.failures...)
}

func (f *Flusher) follow(ctx context.Context) {
	var others sync.WaitGroup
	defer others.Wait()
	f.tidyCheckpoints()
	others.Go(func() { f.warnUnlessEnded(ctx, f.Refile(ctx)) })
	others.Go(func() { f.exportLoop(ctx) })
	if folders := f.Settings.Transcripts.Folders; len(folders) > 0 && f.Settings.CheckExclusions() == nil {
		importer.Follow(ctx, folders, f.Target, f.warnUnlessRestart)
	}
}

// serveOnly starts and ends services so that those spools are served.
func (d *daemon) serveOnly(ctx context.Context, spools []spool.Spool) {
	for sp, stop := range d.serving {
		if !slices.Contains(spools, sp) {
			stop()
			delete(d.serving, sp)
		}
	}
	for _, sp := range spools {
		if d.serving[sp] == nil {
			d.start(ctx, sp, nil)
		}
	}
}

func (d *daemon) start(ctx context.Context, sp spool.Spool, resident *spool.Lock) {
	ctx, stop := context.WithCancel(ctx)
	d.serving[sp] = stop
	d.services.Go(func() {
		err := d.keepServing(ctx, sp, resident)
		d.mu.Lock()
		defer d.mu.Unlock()
		d.failures = append(d.failures, err)
	})
}

// lockAllResident leaves out a spool that it cannot have now. One sandbox's spool must
// not keep the flusher from the others, so only having none at all is an error.
func (f *Flusher) lockAllResident(ctx context.Context, spools []spool.Spool) (map[spool.Spool]*spool.Lock, error) {
	for deadline := time.Now().Add(lockPatience); ; {
		residentLocks := map[spool.Spool]*spool.Lock{}
		var errs []error
		for _, sp := range spools {
			resident, err := f.lockResident(sp)
			if err == nil {
				residentLocks[sp] = resident
			}
			errs = append(errs, err)
		}
		if len(residentLocks) > 0 {
			return residentLocks, nil
		}
		err := errors.Join(errs...)
		if !errors.Is(err, spool.ErrBusy) || time.Now().After(deadline) || !pause(ctx, lockPoll) {
			return nil, err
		}
	}
}

func (f *Flusher) lockResident(sp spool.Spool) (*spool.Lock, error) {
	if err := f.present(); err != nil {
		return nil, err
	}
	id, err := f.Store().ID()
	if err != nil {
		return nil, err
	}
	if err := sp.CheckStore(id); errors.Is(err, spool.ErrForeign) {
		return nil, err
	}
	return sp.Reside()
}

// keepServing starts again after every failure: a ring can be replaced, a disk emptied.
func (d *daemon) keepServing(ctx context.Context, sp spool.Spool, resident *spool.Lock) (err error) {
	defer func() { resident.Close() }()
	for lastWarning := ""; ; {
		f, _ := d.live.current()
		err = nil
		if resident == nil || !resident.InPlace() {
			resident.Close()
			resident = nil
			if !f.awaitUse(ctx, sp) {
				return nil
			}
			resident, err = f.lockResident(sp)
		}
		if err == nil {
			err = d.serveLocked(ctx, sp)
		}
		if errors.Is(err, ring.ErrReplaced) || errors.Is(err, ring.ErrTruncated) {
			select {
			case d.retired <- struct{}{}:
			default:
			}
		}
		if ctx.Err() != nil {
			return err
		}
		if err != nil && err.Error() != lastWarning {
			lastWarning = err.Error()
			f.warnUnlessRestart(err)
		}
		// If more than the ring is gone, the pause lets whoever is deleting the home finish.
		wait := retryPause
		if errors.Is(err, ring.ErrReplaced) && resident.InPlace() {
			wait = savePause
		}
		if !pause(ctx, wait) {
			return nil
		}
	}
}

// serveLocked waits for the lock, which a command such as an import may have for a while.
func (d *daemon) serveLocked(ctx context.Context, sp spool.Spool) error {
	f, _ := d.live.current()
	lock, err := f.lock(sp, spool.Flusher)
	for errors.Is(err, spool.ErrBusy) {
		if !pause(ctx, lockPoll) {
			return nil
		}
		d.active()
		if !sp.Locked() { // trying for the lock costs a sync of the store, and looking does not
			lock, err = f.lock(sp, spool.Flusher)
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(d.serve(ctx, sp), lock.Close())
}

// awaitUse waits until the spool may be served. It reports false if ctx ended first.
func (f *Flusher) awaitUse(ctx context.Context, sp spool.Spool) bool {
	for !f.mayServe(sp) {
		if !pause(ctx, retryPause) {
			return false
		}
	}
	return true
}
