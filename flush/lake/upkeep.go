package lake

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// Compaction counts what [Lake.Compact] did.
type Compaction struct{ FlushedRows, MergedFiles int }

// Compact moves inlined rows to files, merges small files and compresses them harder. It edits no file, and
// every snapshot keeps its rows. The merged files stay until the next [Lake.Expire].
func (l Lake) Compact(ctx context.Context) (c Compaction, err error) {
	err = l.with(ctx, func(opened *ducklake.Lake) (err error) {
		c.FlushedRows, err = opened.FlushInlined(ctx)
		if err == nil {
			c.MergedFiles, err = opened.Merge(ctx)
		}
		return err
	})
	return c, err
}

const (
	// compactLimitBytes of merged files take a few seconds to write.
	compactLimitBytes = 12 << 20
	// repackBytes of new files are too many to leave until the next [Lake.Tend].
	repackBytes = 2 << 20
)

func compactSome(ctx context.Context, l *ducklake.Lake) error {
	if _, err := l.FlushInlined(ctx); err != nil {
		return err
	}
	_, err := l.MergeSome(ctx, compactLimitBytes)
	return err
}

// Repack compacts for a few seconds if much has been added, as by an import, and reports whether it did.
// It removes the merged files at once, since they would double the lake.
func (l Lake) Repack(ctx context.Context) (repacked bool, err error) {
	err = l.with(ctx, func(opened *ducklake.Lake) error {
		looseBytes, err := opened.LooseBytes()
		if err != nil || looseBytes < repackBytes {
			return err
		}
		if err := compactSome(ctx, opened); err != nil {
			return err
		}
		leftBytes, err := opened.LooseBytes()
		if err != nil {
			return err
		}
		repacked = leftBytes < looseBytes
		opened.ShrinkCatalog()
		_, err = opened.Cleanup(ctx)
		if errors.Is(err, ducklake.ErrInUse) { // they are left for the next time
			return nil
		}
		return err
	})
	return repacked, err
}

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
		if err := l.with(ctx, func(opened *ducklake.Lake) error { return compactSome(ctx, opened) }); err != nil {
			return interval, err
		}
	}
	return interval, l.with(ctx, func(opened *ducklake.Lake) error {
		return opened.Append(ctx, nil, ducklake.Notes{tendedNote: strconv.FormatInt(time.Now().UnixMilli(), 10)})
	})
}
