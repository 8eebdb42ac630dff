package daemon

import (
	"context"
	"errors"

	"github.com/reel/reel/internal/heal"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/record/importer"
)

// healSource names the checking and healing of the store, in reports.
const healSource = "heal"

// Healer returns the healer of the home's store.
func (f *Flusher) Healer() *heal.Healer {
	h := &heal.Healer{Store: f.Store(), Spools: f.Spools()}
	if f.Settings.CheckExclusions() == nil {
		h.Import = f.recapture
	}
	return h
}

// checkAndHeal reads stored blocks at that pace, mends what it can, and removes what killed writers have left.
func (f *Flusher) checkAndHeal(ctx context.Context, pace heal.Pace) (heal.Outcome, error) {
	h := f.Healer()
	var outcome heal.Outcome
	_, err := h.Check(ctx, pace)
	if err == nil {
		outcome, err = f.Heal(ctx, h)
	}
	err = errors.Join(err, f.Store().RemoveUnfinished())
	f.report(ctx, healSource, err)
	return outcome, err
}

// Heal mends what is known to be damaged, and then brings the lake into line.
func (f *Flusher) Heal(ctx context.Context, h *heal.Healer) (heal.Outcome, error) {
	outcome, err := h.Heal(ctx)
	if outcome.Changed() {
		f.Log().Info("healed the archive",
			"segments", outcome.Segments, "from_lake", outcome.FromLake, "from_files", outcome.FromFiles, "still_lost", outcome.Lost)
	}
	if err != nil {
		return outcome, err
	}
	return outcome, f.RenewStaleLake(ctx)
}

func (f *Flusher) recapture(ctx context.Context, requests []capture.Request) error {
	w, err := f.Target(ctx)
	if err != nil {
		return err
	}
	defer w.Ring.Close()
	files := make([]importer.File, len(requests))
	for i, request := range requests {
		files[i].Request = request
	}
	if _, err := importer.Import(ctx, w, files, func(int64, int64) {}, f.Warn); err != nil {
		return err
	}
	return f.Drain(ctx, w.Spool)
}
