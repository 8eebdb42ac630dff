package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/term"
	"github.com/reel/reel/ring"
)

// Writer returns a writer to the home's own spool that has it drained when it is
// full. The caller closes its ring.
func (f *Flusher) Writer(ctx context.Context) (*spool.Writer, error) {
	sp := f.ownSpool()
	r, err := f.OpenRing(sp)
	return &spool.Writer{
		Spool:         sp,
		Ring:          r,
		OverflowLimit: func() int64 { return f.Settings.Overflow.Limit.Bytes },
		Drain: func() error {
			if r != nil && errors.Is(r.Check(), ring.ErrReplaced) { // a drain of the ring that has taken its place makes no room in this one
				return fmt.Errorf("%s: %w", r.Path(), ring.ErrReplaced)
			}
			return f.Drain(ctx, sp)
		},
	}, err
}

// Target is Writer for an import, with what the settings now say is to be recorded.
func (f *Flusher) Target(ctx context.Context) (importer.Target, error) {
	now := f.reloaded().Settings
	if err := errors.Join(f.present(), now.CheckExclusions()); err != nil {
		return importer.Target{}, err
	}
	w, err := f.Writer(ctx)
	return importer.Target{Writer: w, Exclude: now.Exclusions(), Followed: now.Transcripts.Folders}, err
}

// Import captures what is new in the files, into the home's own spool. It may leave the end of that unarchived.
func (f *Flusher) Import(ctx context.Context, files []importer.File) (importer.Totals, error) {
	f.warnUnlessEnded(ctx, f.Refile(ctx))
	f.tidyCheckpoints()
	w, err := f.Target(ctx)
	if err != nil {
		return importer.Totals{}, err
	}
	defer w.Ring.Close()
	// A flusher that finds frames missing from the store drops the checkpoints that
	// would hide that. Its errors come again when the import is drained.
	if !w.Spool.Locked() {
		_ = w.Drain()
	}
	stopDraining := f.drainInBackground(ctx, w.Writer)
	defer stopDraining()
	bar := f.progress("Importing", term.Bytes)
	defer bar.Clear()
	totals, err := importer.Import(ctx, w, files, bar.Set, bar.Before(f.Warn))
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted; run the import again to go on from here")
	}
	return totals, err
}

// tidyCheckpoints ignores a failure, which a capture meets too if it matters.
func (f *Flusher) tidyCheckpoints() { _ = capture.Tidy(f.ownSpool()) }

// ImportFollowed is Import for the folders in the settings, which may name that of an agent that has not run yet.
func (f *Flusher) ImportFollowed(ctx context.Context) error {
	files, _ := importer.Find(f.Settings.Transcripts.Folders, func(err error) {
		if !errors.Is(err, fs.ErrNotExist) {
			f.Warn(err)
		}
	})
	if len(files) == 0 {
		return nil
	}
	_, err := f.Import(ctx, files)
	return err
}

// RecordFile captures one file, durably.
func (f *Flusher) RecordFile(path string) error {
	file, err := importer.Named(path)
	if err != nil {
		return err
	}
	file.EvenIfExpired = true
	w, err := f.Target(context.Background())
	if err != nil {
		return err
	}
	defer w.Ring.Close()
	var failure error
	_, err = importer.Import(context.Background(), w, []importer.File{file}, func(int64, int64) {}, func(err error) { failure = err })
	return errors.Join(err, failure)
}
