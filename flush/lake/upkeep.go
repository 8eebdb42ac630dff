package lake

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// Expiry counts what [Lake.Expire] removed.
type Expiry struct {
	Snapshots, Files int
	// InUse is true if files were left for the next time, because the lake was being read or written.
	InUse bool
}

// Expire drops the snapshots from before the one that was the latest at a time, and removes
// the files that no snapshot needs. It removes no row.
func (l Lake) Expire(ctx context.Context, before time.Time) (e Expiry, err error) {
	err = l.with(ctx, func(opened *ducklake.Lake) (err error) {
		e.Snapshots, err = opened.Expire(before)
		if err == nil {
			e.Files, err = opened.Cleanup(ctx)
		}
		e.InUse = errors.Is(err, ducklake.ErrInUse)
		if e.InUse {
			return nil
		}
		return err
	})
	return e, err
}

// Tend does any [Lake.Update] that is due. Then it expires what is older than keep and compacts, if the interval has
// passed since any process last did so or first called Tend. It returns the time until that is due again.
// It fails if any table cannot be read, since a write looks only at the tables that it adds to.
func (l Lake) Tend(ctx context.Context, interval, keep time.Duration) (wait time.Duration, err error) {
	if err := l.Update(ctx, nil); err != nil {
		return interval, err
	}
	var note string
	err = l.with(ctx, func(opened *ducklake.Lake) (err error) {
		note, err = opened.Note(tendedNote)
		return cmp.Or(err, opened.Probe())
	})
	if err != nil {
		return interval, err
	}
	if last, err := strconv.ParseInt(note, 10, 64); err == nil {
		if since := time.Since(time.UnixMilli(last)); since >= 0 && since < interval {
			return interval - since, nil
		}
		// In this order, merged files last an interval for a DuckDB that is reading them.
		if _, err := l.Expire(ctx, time.Now().Add(-keep)); err != nil {
			return interval, err
		}
		if _, err := l.compactRound(ctx, (*ducklake.Lake).MergeSome); err != nil {
			return interval, err
		}
	}
	return interval, l.with(ctx, func(opened *ducklake.Lake) error {
		return opened.Append(ctx, nil, ducklake.Notes{tendedNote: strconv.FormatInt(time.Now().UnixMilli(), 10)})
	})
}
