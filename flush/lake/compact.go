package lake

import (
	"context"
	"errors"
	"time"

	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// Compaction goes in rounds of a few seconds, and the lake is closed between them. A removal needs it to itself.

const (
	roundBytes = 12 << 20
	// roundPause lets in whoever waits for the lake.
	roundPause = 20 * time.Millisecond
	// repackBytes of new files are too many to leave until the next [Lake.Tend].
	repackBytes = 2 << 20
	// Merged files are removed at once if they are this part of the lake, or more.
	burdenPart = 4
)

// roundTurn keeps a process from merging the same files twice at once.
var roundTurn = make(chan struct{}, 1)

// Compaction counts what [Lake.Compact] did.
type Compaction struct{ FlushedRows, MergedFiles int }

// Compact moves inlined rows to files, merges small files and compresses them harder. It edits no file,
// and every snapshot keeps its rows. The merged files stay until the next [Lake.Expire].
func (l Lake) Compact(ctx context.Context) (c Compaction, err error) {
	c, err = l.compactRound(ctx, (*ducklake.Lake).Merge)
	// Later rounds take only what is worth it, or a busy writer would keep them going.
	for merged := c.MergedFiles; err == nil && merged > 0; c.MergedFiles += merged {
		time.Sleep(roundPause)
		err = l.inTurn(ctx, func(opened *ducklake.Lake) (err error) {
			merged, err = opened.MergeSome(ctx, roundBytes)
			return err
		})
	}
	return c, err
}

type merge func(l *ducklake.Lake, ctx context.Context, limitBytes int64) (replaced int, err error)

func (l Lake) compactRound(ctx context.Context, merge merge) (c Compaction, err error) {
	err = l.inTurn(ctx, func(opened *ducklake.Lake) (err error) {
		c.FlushedRows, err = opened.FlushInlined(ctx)
		if err == nil {
			c.MergedFiles, err = merge(opened, ctx, roundBytes)
		}
		return err
	})
	return c, err
}

func (l Lake) inTurn(ctx context.Context, work func(*ducklake.Lake) error) error {
	select {
	case roundTurn <- struct{}{}:
		defer func() { <-roundTurn }()
		return l.with(ctx, work)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Repack compacts for a few seconds if much has been added, as by an import, and reports whether it merged anything.
// Where the merged files would swell the lake, it removes them at once.
func (l Lake) Repack(ctx context.Context) (repacked bool, err error) {
	if !l.Exists() {
		return false, nil
	}
	var looseBytes, allBytes int64
	err = l.with(ctx, func(opened *ducklake.Lake) (err error) {
		looseBytes, allBytes, err = opened.LooseBytes(repackBytes)
		return err
	})
	if err != nil || looseBytes == 0 {
		return false, err
	}
	c, err := l.compactRound(ctx, (*ducklake.Lake).MergeSome)
	if err != nil || looseBytes < allBytes/burdenPart {
		return c.MergedFiles > 0, err
	}
	return c.MergedFiles > 0, l.with(ctx, func(opened *ducklake.Lake) error {
		opened.ShrinkCatalog()
		_, err := opened.Cleanup(ctx)
		if errors.Is(err, ducklake.ErrInUse) { // they are left for the next time
			return nil
		}
		return err
	})
}
