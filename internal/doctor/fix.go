package doctor

import (
	"context"

	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/heal"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/record/importer"
)

// Fixes is what an examination has changed.
type Fixes struct {
	Healed heal.Outcome
	Resent bucket.Resent
	// Accepted is nil unless a loss was to be accepted, and Captured unless transcripts were to be captured.
	Accepted *heal.Accepted
	Captured *importer.Totals
}

// checkStore reads the archive, and mends it if the options ask for that. It returns the logs that are still damaged.
func (e *examination) checkStore(ctx context.Context) (damagedLogs map[string]bool) {
	pace := heal.Sweep
	if e.Deep || e.AcceptLoss {
		pace = heal.Whole
	}
	healer := e.Flusher.Healer()
	healer.Thorough = true
	checked, err := healer.Check(ctx, pace)
	e.check(err)
	e.CheckedBytes = checked.Bytes
	e.ArchiveBytes = checked.TotalBytes
	if err != nil || !e.Fix && !e.AcceptLoss {
		return checked.Damaged
	}
	// Damage in the ring and in overflow files becomes a loss only once it is archived.
	e.warnOf(e.Flusher.DrainAll(ctx))
	e.warnOf(e.Flusher.ImportFollowed(ctx))
	e.Fixes.Healed, err = e.Flusher.Heal(ctx, healer)
	if err != nil {
		e.check(err)
		return checked.Damaged
	}
	if e.AcceptLoss {
		e.acceptLoss(healer)
	}
	return nil
}

func (e *examination) acceptLoss(healer *heal.Healer) {
	accepted, err := healer.AcceptLoss()
	if err != nil {
		e.check(err)
		return
	}
	e.Fixes.Accepted = &accepted
}

// fix runs the detectors, and uploads and captures what they miss.
func (e *examination) fix(ctx context.Context, detect detectors) error {
	view, err := e.Flusher.View()
	if err != nil {
		return err
	}
	defer view.Close()
	found, err := detect.run(ctx, view)
	if err != nil {
		return err
	}
	if found.remote != nil {
		e.Fixes.Resent = found.remote.Resend(ctx, found.audit.Faults, e.Warn)
	}
	spools := e.Flusher.Spools()
	files := found.uncaptured
	for _, request := range capture.Unfinished(spools[0]) {
		files = append(files, importer.File{Request: request})
	}
	if len(files) > 0 {
		totals, err := e.Flusher.Import(ctx, files)
		e.Fixes.Captured = &totals
		e.warnOf(err)
	}
	e.warnOf(e.Flusher.FlushAll(ctx, spools))
	return nil
}

func (e *examination) warnOf(err error) {
	if err != nil {
		e.Warn(err)
	}
}
