package daemon

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// sinksWithUpkeep returns the active sinks that have periodic work.
func (f *Flusher) sinksWithUpkeep() []sink {
	return slices.DeleteFunc(f.sinksNamed(f.activeSinks()), func(s sink) bool { return s.upkeep == nil })
}

func (f *Flusher) runUpkeep(ctx context.Context, s sink) (next time.Duration, err error) {
	if err := f.present(); err != nil {
		return retryPause, err
	}
	next, err = s.upkeep(ctx)
	f.report(ctx, s.name+upkeepSuffix, err)
	return next, err
}

// upkeepOnce does what is due of the sinks' periodic work.
func (f *Flusher) upkeepOnce(ctx context.Context) error {
	var errs []error
	for _, s := range f.sinksWithUpkeep() {
		_, err := f.runUpkeep(ctx, s)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// upkeepLoop does it whenever it is due, until ctx ends.
func (f *Flusher) upkeepLoop(ctx context.Context) {
	var wg sync.WaitGroup
	for _, s := range f.sinksWithUpkeep() {
		wg.Go(func() {
			for wait := time.Duration(0); pause(ctx, wait); {
				next, err := f.runUpkeep(ctx, s)
				f.warnUnlessEnded(ctx, err)
				wait = next
			}
		})
	}
	wg.Wait()
}
