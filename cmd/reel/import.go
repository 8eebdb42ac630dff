package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/term"
)

type importCommand struct {
	Paths []string `arg:"" name:"path" help:"Transcript files, folders to search for them, or other homes of Reel's."`
}

func (c *importCommand) Run(a *app) error {
	ctx, stop := interruptible()
	defer stop()
	recordingHeap.fill()
	paths, err := a.importHomes(ctx, c.Paths)
	if err != nil || len(paths) == 0 {
		return err
	}
	files, skipped, passing := a.findWithDatabases(ctx, paths)
	defer a.removePassing(passing)
	a.explainSkipped(importer.Explain(skipped, paths, a.Home, a.Settings.Exclusions()))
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
	if a.Settings.Exclusions().IsEmpty() {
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

// explainSkipped says what the folders hold that is not imported.
func (a *app) explainSkipped(skipped importer.Skipped) {
	for _, own := range skipped.Own {
		a.warnWithRemedy(own)
	}
	for _, link := range skipped.Links {
		a.say(`Skipped the link %s. If it is yours, "reel import %s" takes its transcripts.`, link.Path, term.ShellQuote(link.Target))
	}
	if others := skipped.Others; len(others) > 0 {
		a.say("Skipped %s that no agent's transcript looks like, such as %s. If one is a transcript, name it to import it.",
			term.Count(len(others), "file"), others[0])
	}
}

// importAndArchive also prints what it did.
func (a *app) importAndArchive(ctx context.Context, files []importer.File) error {
	totals, err := a.flusher().Import(ctx, files)
	if err != nil {
		return err
	}
	if totals.Excluded > 0 {
		a.say("Left out %s of projects %s.", term.Count(totals.Excluded, "file"), a.whereExcluded())
	}
	a.explainBackups(totals.Backups)
	if totals.Expired > 0 {
		a.say("Left out %s of sessions that have expired.", term.Count(totals.Expired, "file"))
	}
	if totals.Forgotten > 0 {
		a.say("Left out %s of sessions that were forgotten.", term.Count(totals.Forgotten, "file"))
	}
	err = a.archiveImport(ctx)
	if totals.Files == 0 {
		return err
	}
	fmt.Printf("Imported %s (%s) from %d of %s%s.\n",
		term.Count(totals.Sessions, "session"), term.Size(totals.Bytes), totals.Changed, term.Count(totals.Files, "file"), andBackups(totals.Backups))
	awaitsUpload := totals.Changed+totals.Backups.Changed > 0 && a.Settings.Upload.URL != "" && !a.Spools()[0].FlusherRunning()
	if err == nil && awaitsUpload {
		a.say(`They are not uploaded yet; "reel flush --once" does that now.`)
	}
	return err
}

// andBackups ends a list of what was recorded.
func andBackups(totals importer.BackupTotals) string {
	if totals.Changed == 0 {
		return ""
	}
	return " and " + term.Count(totals.Changed, "backup")
}

func (a *app) explainBackups(left importer.BackupTotals) {
	if left.Excluded > 0 {
		a.say("Left out %s of files that are, or may be, in a folder %s.", term.Count(left.Excluded, "backup"), a.whereExcluded())
	}
	if left.TooLarge > 0 {
		a.say("Left out %s of over %s.", term.Count(left.TooLarge, "backup"), term.Size(capture.MaxBackupBytes))
	}
	if left.Orphans > 0 {
		a.say("Left out %s with no transcript. A backup is recorded only along with its session's.", term.Count(left.Orphans, "backup"))
	}
}

func (a *app) archiveImport(ctx context.Context) error {
	err := a.flusher().Drain(ctx, spool.Spool(a.Home.Spool()))
	switch {
	case errors.Is(err, spool.ErrForeign): // a sandbox's spool is for the host to drain
		a.say("Nothing was archived in this home: %v", err)
		return nil
	case err != nil:
		return fmt.Errorf("the import is recorded, but not archived yet: %w", err)
	default:
		return a.healKnownDamage(ctx)
	}
}

func (a *app) whereExcluded() string {
	if len(a.Settings.Exclusions().Limits().Entries) > 0 {
		return "outside record.only, or in record.exclude"
	}
	return "in record.exclude"
}
