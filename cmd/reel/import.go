package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/reel/reel/internal/importer"
	"github.com/reel/reel/internal/plain"
	"github.com/reel/reel/internal/spool"
)

type importCommand struct {
	Paths []string `arg:"" name:"path" help:"Transcript files, or folders to search for them."`
}

func (c *importCommand) Run(a *app) error {
	ctx, stop := interruptible()
	defer stop()
	files, skipped := importer.Find(c.Paths, a.warn)
	if len(skipped) > 0 {
		a.say("Skipped %s that no agent's transcript looks like, such as %s. Name a file to import it anyway.", plain.Count(len(skipped), "file"), skipped[0])
	}
	if len(files) == 0 {
		a.say("Found no transcripts.")
		return nil
	}
	totals, err := a.importFiles(ctx, files)
	if err != nil {
		return err
	}
	// A sandbox's spool is for the host to drain.
	if err = a.Once(ctx, spool.Spool(a.Home.Spool())); errors.Is(err, spool.ErrForeign) {
		a.say("Nothing was archived in this home: %v", err)
		err = nil
	} else if err != nil {
		err = fmt.Errorf("the import is safe in the spool, but not archived: %w", err)
	}
	fmt.Printf("Imported %s (%s) from %d of %s.\n",
		plain.Count(totals.Frames, "frame"), plain.Size(totals.Bytes), totals.Changed, plain.Count(totals.Files, "file"))
	return err
}

func (a *app) importFiles(ctx context.Context, files []importer.File) (importer.Totals, error) {
	w, err := a.Writer(ctx)
	if err != nil {
		return importer.Totals{}, err
	}
	defer w.Ring.Close()
	// A flusher that finds frames missing from the store drops the checkpoints that
	// would hide that. Its errors come again when the import is drained.
	if !w.Spool.FlusherRunning() {
		_ = w.Drain()
	}
	progress := func(int64) {}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		total := int64(1)
		for _, file := range files {
			total += file.SizeBytes
		}
		bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("Importing"),
			progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
		defer func() { _ = bar.Finish() }()
		progress = func(done int64) { _ = bar.Set64(done) }
	}
	totals, err := importer.Import(ctx, w, files, progress, a.warn)
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted; run the import again to go on from here")
	}
	return totals, err
}
