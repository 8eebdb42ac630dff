package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/term"
)

type importCommand struct {
	Paths []string `arg:"" name:"path" help:"Transcript files, or folders to search for them."`
}

func (c *importCommand) Run(a *app) error {
	ctx, stop := interruptible()
	defer stop()
	files, skipped := importer.Find(c.Paths, a.warnWithRemedy)
	c.explain(a, skipped)
	c.checkExclusions(a, files)
	if len(files) > 0 {
		return a.importAndArchive(ctx, files)
	}
	if !a.troubled.Load() { // or a warning has said why
		a.say("Found no transcripts.")
	}
	return nil
}

// checkExclusions warns of each entry that keeps nothing out.
func (c *importCommand) checkExclusions(a *app, files []importer.File) {
	if len(a.Settings.Exclusions().Entries) == 0 {
		return
	}
	view, err := a.view()
	if err != nil { // the import meets the same error
		return
	}
	defer view.Close()
	_, errs := doctor.CheckExclusions(a.Home, a.Settings, view, files)
	for _, err := range errs {
		a.warn(err)
	}
}

// warnWithRemedy also says how to bring in the sessions of a path that is Reel's own.
func (a *app) warnWithRemedy(err error) {
	a.warn(err)
	if own, ok := errors.AsType[*importer.OwnError](err); ok {
		for line := range strings.SplitSeq(own.Remedy(a.Home), "\n") {
			a.say("%s", line)
		}
	}
}

// explain says what the folders hold that is not imported.
func (c *importCommand) explain(a *app, skipped []string) {
	named := make([]string, len(c.Paths))
	for i, path := range c.Paths {
		absolute, _ := filepath.Abs(path) // Find has warned of any failure
		named[i] = config.Resolve(cmp.Or(absolute, "/"))
	}
	for _, own := range importer.OwnAmong(skipped) {
		skipped = slices.DeleteFunc(slices.Clone(skipped), func(path string) bool {
			return strings.HasPrefix(path+"/", own.Path+"/")
		})
		// A folder such as ~ holds this home too, and that is no mistake.
		if !own.Within(a.Home) || slices.Contains(named, own.Path) {
			a.warnWithRemedy(own)
		}
	}
	for _, link := range importer.UnfollowedLinks(skipped, named, a.Settings.Exclusions()) {
		a.say(`Skipped the link %s. If it is yours, "reel import %s" takes its transcripts.`, link.Path, term.ShellQuote(link.Target))
		skipped = slices.DeleteFunc(skipped, func(path string) bool { return path == link.Path })
	}
	if len(skipped) > 0 {
		a.say("Skipped %s that no agent's transcript looks like, such as %s. Name a file to import it anyway.", term.Count(len(skipped), "file"), skipped[0])
	}
}

// importAndArchive also prints what it did.
func (a *app) importAndArchive(ctx context.Context, files []importer.File) error {
	totals, err := a.flusher().Import(ctx, files)
	if err != nil {
		return err
	}
	if totals.Excluded > 0 {
		a.say("Left out %s of projects in record.exclude.", term.Count(totals.Excluded, "file"))
	}
	// A sandbox's spool is for the host to drain.
	err = a.flusher().Drain(ctx, spool.Spool(a.Home.Spool()))
	if errors.Is(err, spool.ErrForeign) {
		a.say("Nothing was archived in this home: %v", err)
		err = nil
	} else if err != nil {
		err = fmt.Errorf("the import is safe in the spool, but not archived: %w", err)
	} else {
		err = a.healKnownDamage(ctx)
	}
	if totals.Files == 0 {
		return err
	}
	fmt.Printf("Imported %s (%s) from %d of %s.\n",
		term.Count(totals.Frames, "frame"), term.Size(totals.Bytes), totals.Changed, term.Count(totals.Files, "file"))
	if err == nil && totals.Frames > 0 && a.Settings.Upload.URL != "" && !a.Spools()[0].FlusherRunning() {
		a.say(`The next flusher uploads them; "reel flush --once" does so now.`)
	}
	return err
}
