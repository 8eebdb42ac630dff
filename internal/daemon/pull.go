package daemon

import (
	"context"
	"errors"

	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/heal"
	"github.com/reel/reel/internal/term"
)

// Pulled is what a pull did, also if it failed part of the way.
type Pulled struct {
	bucket.Totals
	// Healed is what was mended here first.
	Healed heal.Outcome
}

// Pull fetches what is new in the bucket, and mends the store from it.
func (f *Flusher) Pull(ctx context.Context, request bucket.PullRequest) (result Pulled, err error) {
	remote, err := bucket.Open(ctx, f.Home, f.Settings)
	if err != nil {
		return result, err
	}
	healer := f.Healer()
	healer.Import = nil // the bucket's copies are exact, so they are tried before the agents' files
	if _, err := healer.Check(ctx, heal.Whole); err != nil {
		return result, err
	}
	result.Healed, err = healer.Heal(ctx)
	if err != nil {
		return result, err
	}
	view, err := f.View()
	if err != nil {
		return result, err
	}
	defer view.Close()

	bar := f.progress("Pulling", term.Bytes)
	pull := bucket.Pull{
		PullRequest: request, Remote: remote, Store: f.Store(), BeforeMend: f.markLakeStale, Progress: bar.Set, Warn: bar.Before(f.Warn),
	}
	err = pull.Run(ctx, view)
	bar.Clear()
	result.Totals = pull.Totals
	if result.Mended > 0 {
		err = errors.Join(err, f.RenewStaleLake(ctx))
	}
	return result, err
}
