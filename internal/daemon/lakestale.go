package daemon

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/ring/durable"
)

// markLakeStale marks the lake if it has rows for any of the frames, which are about to be mended.
func (f *Flusher) markLakeStale(ctx context.Context, log string, runs []archive.Range) error {
	held, _ := f.Lake().Held(ctx, log) // one that cannot be read needs a rebuild anyway
	if !slices.ContainsFunc(held, func(r archive.Range) bool { return slices.ContainsFunc(runs, r.Overlaps) }) {
		return ctx.Err()
	}
	if err := durable.PublishBytes(f.Store().LakeStalePath(), nil); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// lakeIsStale reports whether the lake has stand-ins for frames that the archive has since got back.
func (f *Flusher) lakeIsStale() bool {
	_, err := os.Lstat(f.Store().LakeStalePath())
	return err == nil
}

// resetLake deletes the lake. The caller has made sure that it holds the last copy of nothing.
func (f *Flusher) resetLake(ctx context.Context) error {
	if err := f.Lake().Reset(ctx); err != nil {
		return err
	}
	return os.RemoveAll(f.Store().LakeStalePath())
}
