package retention

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring/durable"
)

const (
	day = 24 * time.Hour
	// maxRoundBytes is the weight at which a round takes no more. A flusher that exits when it is idle can finish that much.
	maxRoundBytes = 256 << 20
	// maxRounds bounds one run.
	maxRounds = 1000
)

// errScrubbing ends a run. A scrub could not copy frames that expire under it, so the bucket would keep them with the text.
var errScrubbing = errors.New("a scrub has begun")

// Expirer applies the settings to one home.
type Expirer struct {
	Home     config.Home
	Settings config.Settings
	// View opens the store anew.
	View func() (*store.View, error)
	// Remove makes a removal and carries it out.
	Remove func(context.Context, store.Removal) error
	// Repack, if set, compresses the store as far as it goes, and reports whether that changed anything.
	Repack func(context.Context) bool
	// Unsound names the objects in the bucket that an audit has found fault with.
	Unsound []string
	// Now is time.Now, unless a test sets it.
	Now func() time.Time
}

// Run expires all that is due. With a mistake anywhere in the settings it expires nothing, since that may hide a bucket.
func (e *Expirer) Run(ctx context.Context) (sessions int, err error) { return e.runIf(ctx, false) }

// RunIfDue is Run for a flusher that stays. It looks at the size once an hour, and at the ages once a day.
func (e *Expirer) RunIfDue(ctx context.Context) (sessions int, err error) { return e.runIf(ctx, true) }

func (e *Expirer) store() store.Store { return store.Store(e.Home.Store()) }

func (e *Expirer) now() time.Time {
	if e.Now == nil {
		return time.Now()
	}
	return e.Now()
}

func (e *Expirer) runIf(ctx context.Context, onlyIfDue bool) (sessions int, err error) {
	limits := LimitsOf(e.Settings)
	if !e.Settings.Retention.IsOn() || e.Settings.Check() != nil || onlyIfDue && !LastReport(e.store()).isDue(limits, e.now()) {
		return 0, nil
	}
	if _, err := os.Lstat(e.store().IDPath()); err != nil { // there is no store, and the lock must not make one
		return 0, nil
	}
	if e.store().IsScrubbing() { // it is due again once that is finished
		return 0, nil
	}
	lock, err := durable.LockDir(ctx, e.store().ShelfDir())
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	r := &run{Expirer: e, now: e.now(), holds: map[string]Hold{}, over: map[source]bool{}}
	r.report = LastReport(e.store()).next(limits, r.now)
	if !r.report.WaitsUntil.After(r.now) {
		err = r.expire(ctx, !onlyIfDue || r.report.sweepIsDue(r.now))
	}
	if errors.Is(err, errScrubbing) {
		return r.expired, nil
	}
	if ctx.Err() != nil { // so that it is due again at once
		return r.expired, err
	}
	return r.expired, errors.Join(err, r.report.save(e.store()))
}

// run is one turn of an Expirer.
type run struct {
	*Expirer
	now    time.Time
	report Report
	// holds has the sessions that have been read and must stay, so that no later round reads them again.
	holds map[string]Hold
	// over has the sources that have been found over max_size. They are taken down to below it.
	over    map[source]bool
	expired int
}

func (r *run) expire(ctx context.Context, sweeps bool) error {
	if err := r.store().Shelve(time.Hour); err != nil {
		return err
	}
	if r.report.Keep > 0 && sweeps {
		if err := r.sweep(ctx); err != nil {
			return err
		}
	}
	if r.report.MaxSizeBytes == 0 {
		return nil
	}
	return r.shrink(ctx)
}

// sweep applies retention.keep.
func (r *run) sweep(ctx context.Context) error {
	for range maxRounds {
		pickedAny, err := r.round(ctx, r.pickIdle)
		if err != nil {
			return err
		}
		if !pickedAny {
			break
		}
	}
	r.report.Swept = r.now
	r.report.Overdue = countHolds(r.holds)
	return nil
}

// pickIdle picks sessions that have been idle for too long. It does not part those that were last needed at the same time.
func (r *run) pickIdle(c *census) (picked []*session) {
	var weight int64
	for _, s := range c.idleFirst {
		isFull := weight >= maxRoundBytes && s.neededAt.After(picked[len(picked)-1].neededAt)
		if isFull || r.now.Sub(s.neededAt) <= r.report.Keep {
			break
		}
		if s.hold == "" {
			picked = append(picked, s)
			weight += s.weight()
		}
	}
	return picked
}

// round expires those that pick returns, but for the ones that must stay. It reports whether pick returned any.
func (r *run) round(ctx context.Context, pick func(*census) []*session) (pickedAny bool, err error) {
	view, err := r.View()
	if err != nil {
		return false, err
	}
	defer view.Close()
	if err := view.Unreadable(); err != nil { // any session may be live in that ring
		return false, err
	}
	c, err := takeCensus(ctx, r.store(), view, r.now)
	if err != nil {
		return false, err
	}
	c.hold(r.holds)
	picked := pick(c)
	if len(picked) == 0 {
		return false, nil
	}
	expiries, err := r.examine(ctx, view, c, picked)
	if err != nil || len(expiries) == 0 {
		return true, err
	}
	if err := r.Home.Confirm(r.Settings); err != nil {
		return true, err
	}
	if r.store().IsScrubbing() {
		return true, errScrubbing
	}
	if err := r.Remove(ctx, store.RemovalOf(expiries)); err != nil {
		return true, err
	}
	r.expired += len(expiries)
	return true, nil
}

func countHolds(holds map[string]Hold) map[Hold]int {
	counts := map[Hold]int{}
	for _, hold := range holds {
		if hold != noSession {
			counts[hold]++
		}
	}
	return counts
}
