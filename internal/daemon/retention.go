package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"filippo.io/age"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/lake"
	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/forget"
	"github.com/reel/reel/internal/retention"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring/durable"
)

// retentionSource names the expiry of sessions, in reports.
const retentionSource = "retention"

// Expire applies the settings in [retention] now, and returns how many sessions expired.
func (f *Flusher) Expire(ctx context.Context) (sessions int, err error) {
	sessions, err = f.expirer().Run(ctx)
	f.report(ctx, retentionSource, err)
	return sessions, err
}

// expireIfDue leaves the last failure on record until retention has run again, or is off.
func (f *Flusher) expireIfDue(ctx context.Context) error {
	before := retention.LastReport(f.Store()).Checked
	_, err := f.expirer().RunIfDue(ctx)
	if hasRun := !retention.LastReport(f.Store()).Checked.Equal(before); hasRun || !f.Settings.Retention.IsOn() {
		f.report(ctx, retentionSource, err)
	}
	return err
}

func (f *Flusher) expirer() *retention.Expirer {
	e := &retention.Expirer{Home: f.Home, Settings: f.Settings, View: f.View, Repack: f.repackWholly}
	e.Remove = func(ctx context.Context, removal store.Removal) error {
		f.Log().Info("expiring sessions", "sessions", len(removal.Sessions))
		return f.Remove(ctx, removal)
	}
	for _, finding := range doctor.Saved(f.Store()) {
		e.Unsound = append(e.Unsound, finding.Object)
	}
	return e
}

// BringBack fetches an expired session from the bucket, with the sessions that it needs, and returns their ids.
// It returns none if that session is here, and nothing of it has expired.
func (f *Flusher) BringBack(ctx context.Context, name string, identities []age.Identity) (sessions []string, err error) {
	if err := f.FinishRemovals(ctx); err != nil {
		return nil, err
	}
	wanted, err := f.expiriesFor(name)
	if err != nil || len(wanted) == 0 {
		return nil, err
	}
	remote, err := bucket.Open(ctx, f.Home, f.Settings)
	if err != nil {
		return nil, err
	}
	lock, err := durable.LockDir(ctx, f.Store().ShelfDir()) // retention would take it for an idle one until it is all back
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := f.Store().Shelve(0); err != nil {
		return nil, err
	}
	var back []store.Expiry
	err = f.withView(func(view *store.View) error {
		copies, err := f.fetchExpired(ctx, remote, view, wanted, identities)
		if err != nil {
			return err
		}
		back = slices.DeleteFunc(slices.Clone(wanted), func(e store.Expiry) bool { return !f.checkFetched(e, copies) })
		return f.putBack(ctx, view, back, copies)
	})
	if err == nil && len(back) == 0 {
		err = errors.New("nothing was brought back")
	}
	if err != nil {
		return nil, err
	}
	return store.RemovalOf(back).Sessions, errors.Join(retention.Recount(f.Store()), f.RenewStaleLake(ctx))
}

// expiriesFor returns the expiries of the session with that name, and of all that it needs.
func (f *Flusher) expiriesFor(name string) (wanted []store.Expiry, err error) {
	matches, err := f.Store().FindExpired(name)
	if err != nil {
		return nil, err
	}
	if len(matches) != 1 {
		return nil, f.withView(func(view *store.View) error {
			_, err := view.FindSession(name)
			return err
		})
	}
	expiries, err := f.Store().Expiries()
	if err != nil {
		return nil, err
	}
	removed, err := f.Store().Removed()
	if err != nil {
		return nil, err
	}
	bySession := map[string][]store.Expiry{}
	for _, e := range expiries {
		if !removed.HasForgotten(e.Session) {
			bySession[e.Session] = append(bySession[e.Session], e)
		}
	}
	for waiting := []string{matches[0].Session}; len(waiting) > 0; waiting = waiting[1:] {
		for _, e := range bySession[waiting[0]] {
			wanted = append(wanted, e)
			waiting = append(waiting, e.Needs...)
		}
		delete(bySession, waiting[0])
	}
	return wanted, nil
}

// fetchedFrames has frames by their log and their number.
type fetchedFrames map[string]map[uint64]flush.Frame

func (f *Flusher) fetchExpired(
	ctx context.Context, remote *bucket.Remote, view *store.View, wanted []store.Expiry, identities []age.Identity,
) (fetchedFrames, error) {
	copies := fetchedFrames{}
	runs := store.RemovalOf(wanted).Frames
	for _, log := range view.Logs {
		if len(runs[log.ID]) == 0 {
			continue
		}
		originals, err := remote.Originals(ctx, log, runs[log.ID], identities, f.Warn)
		if err != nil {
			return nil, err
		}
		copies[log.ID] = map[uint64]flush.Frame{}
		for _, frame := range originals {
			copies[log.ID][frame.Seq] = frame
		}
	}
	return copies, nil
}

// checkFetched warns unless all of an expiry's frames have come. A part of a session would not restore.
func (f *Flusher) checkFetched(e store.Expiry, copies fetchedFrames) (isWhole bool) {
	var lacking, all int
	for log, seq := range e.EachFrame() {
		all++
		if frame, found := copies[log][seq]; !found || frame.Event().CorrelationID != e.Session {
			lacking++
		}
	}
	if lacking > 0 {
		f.Warn(fmt.Errorf("%d of the %d frames that session %q had when it expired could not be fetched, so they all stay out", lacking, all, e.Session))
	}
	return lacking == 0
}

// putBack records the return last, so that the same command finishes one that was killed.
func (f *Flusher) putBack(ctx context.Context, view *store.View, back []store.Expiry, copies fetchedFrames) error {
	if len(back) == 0 {
		return nil
	}
	frames := map[string][]flush.Frame{}
	for _, e := range back {
		for log, seq := range e.EachFrame() {
			frames[log] = append(frames[log], copies[log][seq])
		}
	}
	for _, log := range view.Logs {
		if err := f.putBackInLog(ctx, log, frames[log.ID]); err != nil {
			return err
		}
	}
	if err := forget.UnmarkExpired(view, back); err != nil {
		return err
	}
	return f.Store().UndoExpiries(back)
}

// putBackInLog has the lake marked as stale for as long as it lacks what the archive has.
func (f *Flusher) putBackInLog(ctx context.Context, log store.Log, frames []flush.Frame) error {
	if len(frames) == 0 {
		return nil
	}
	wasStale := f.lakeIsStale()
	_, err := log.BringBack(ctx, frames, func(runs []archive.Range) error { return f.markLakeStale(ctx, log.ID, runs) })
	if err != nil || wasStale {
		return err
	}
	err = log.Screen(ctx, frames, func(screened []flush.Frame) error { return f.Lake().Restore(ctx, log.ID, screened) })
	if errors.Is(err, lake.ErrUnreadable) { // the mark has it rebuilt
		return nil
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(f.Store().LakeStalePath())
}
