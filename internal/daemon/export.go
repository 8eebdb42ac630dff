package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reel/reel/internal/install"
	"github.com/reel/reel/internal/record/exclude"
	"github.com/reel/reel/internal/record/export"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/scrub"
)

const (
	// exportPoll is how often a flusher looks whether an agent's database has changed.
	exportPoll = 2 * time.Second
	// exportRetry is how long it waits after a failure, which the status reports.
	exportRetry = time.Minute
	// lastExportLimit bounds the export that follows a request to stop.
	lastExportLimit = 5 * time.Second
)

// Export writes the transcripts of the wanted sessions in a database, but of none that is excluded or forgotten.
func (f *Flusher) Export(ctx context.Context, source export.Source, wanted func(export.Session) bool) (export.Round, error) {
	now := f.reloaded().Settings
	if err := now.CheckExclusions(); err != nil {
		return export.Round{}, err
	}
	prints, err := scrub.ReadFingerprints(source.Dir)
	if err != nil {
		return export.Round{}, err
	}
	excluded := exclude.NewMatcher(now.Exclusions(), nil)
	wants := func(s export.Session) bool {
		return wanted(s) && !excluded.Excludes(exclude.Session{Folders: s.Dirs}) && !slices.ContainsFunc(s.Line, f.ownSpool().HasForgotten)
	}
	return source.Export(ctx, export.Rules{Wants: wants, Clean: prints.Cleaner()})
}

// sources returns the databases of the installs, and those of the agents' usual folders, which an import may have read.
func (f *Flusher) sources() (sources []export.Source) {
	for _, e := range install.Exports(f.Home) {
		sources = append(sources, e.Source)
	}
	for _, usual := range export.UsualSources() {
		if !slices.Contains(sources, usual) {
			sources = append(sources, usual)
		}
	}
	return sources
}

// Retire records and then deletes the transcripts of a database that is no longer installed. Nothing else would ever delete them.
func (f *Flusher) Retire(ctx context.Context, source export.Source) error {
	round := source.Retire()
	return f.importRound(ctx, round, round.Paths)
}

// ExportInstalled records what is new in the databases of the installed agents.
func (f *Flusher) ExportInstalled(ctx context.Context) (err error) {
	for _, e := range install.Exports(f.Home) {
		err = errors.Join(err, f.exportAndImport(ctx, e, true))
	}
	return err
}

// exportAndImport looks at every transcript if it is thorough, since an earlier round may have died before its import.
func (f *Flusher) exportAndImport(ctx context.Context, e *install.Export, thorough bool) error {
	round, exportErr := f.Export(ctx, e.Source, e.Wants)
	paths := round.Grown
	if thorough || round.HasStale() {
		paths = round.Paths
	}
	return errors.Join(exportErr, f.importRound(ctx, round, paths))
}

// importRound records the paths, and then deletes what the round has found to be stale.
func (f *Flusher) importRound(ctx context.Context, round export.Round, paths []string) error {
	var failed error
	warn := func(err error) { failed = errors.Join(failed, err) }
	if files, _ := importer.Find(paths, warn); len(files) > 0 {
		w, err := f.Target(ctx)
		if err != nil {
			return err
		}
		defer w.Ring.Close()
		_, err = importer.Import(ctx, w, files, func(int64, int64) {}, warn)
		warn(err)
	}
	if failed != nil {
		return failed
	}
	return round.RemoveStale()
}

// exportLoop records from each database whenever that has changed, until ctx ends, and then once more.
func (f *Flusher) exportLoop(ctx context.Context) {
	stamps := map[export.Source]string{}
	exportChanged := func(ctx context.Context) (err error) {
		for _, e := range install.Exports(f.Home) {
			stamp := e.Stamp()
			last, isKnown := stamps[e.Source]
			if isKnown && last == stamp {
				continue
			}
			delete(stamps, e.Source)
			if failure := f.exportAndImport(ctx, e, !isKnown); failure != nil {
				err = errors.Join(err, failure)
				continue
			}
			stamps[e.Source] = stamp
		}
		return err
	}
	for wait := time.Duration(0); pause(ctx, wait); {
		wait = untilTick(exportPoll)
		if err := exportChanged(ctx); err != nil && ctx.Err() == nil {
			f.warnUnlessRestart(err)
			wait = exportRetry
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastExportLimit)
	defer cancel()
	if err := exportChanged(ctx); err != nil {
		f.warnUnlessRestart(err)
	}
}
