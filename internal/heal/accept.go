package heal

import (
	"errors"
	"slices"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

// Accepted counts what AcceptLoss has recorded.
type Accepted struct {
	Frames        uint64
	Events, Files int
}

// AcceptLoss records that all that is lost now is known, so that it stops being a problem. Call it
// after a whole Check and a thorough Heal. It deletes nothing recorded, and a later pull still mends.
func (h *Healer) AcceptLoss() (accepted Accepted, err error) {
	removal := store.Removal{Frames: map[string][]archive.Range{}, Dropped: map[string]int{}}
	err = h.withLogs(func(logs []store.Log) error {
		for _, log := range logs {
			losses, err := log.Losses()
			if err != nil {
				return err
			}
			for _, loss := range losses {
				removal.Frames[log.ID] = append(removal.Frames[log.ID], loss.Range)
			}
		}
		return nil
	})
	if err != nil {
		return Accepted{}, err
	}
	spools, err := h.addSpoolLosses(&removal)
	if err != nil {
		return Accepted{}, err
	}
	for _, runs := range removal.Frames {
		accepted.Frames += archive.CountFrames(runs)
	}
	for _, events := range removal.Dropped {
		accepted.Events += events
	}
	accepted.Files = len(removal.Files)
	if accepted == (Accepted{}) {
		return accepted, nil
	}
	if err := h.Store.AcceptLoss(removal); err != nil {
		return Accepted{}, err
	}
	for _, sp := range spools {
		err = errors.Join(err, sp.ClearLosses())
	}
	return accepted, err
}

// addSpoolLosses adds what never reached a log of this store, and returns the spools.
func (h *Healer) addSpoolLosses(removal *store.Removal) ([]spool.Spool, error) {
	known, err := h.Store.AcceptedFiles()
	if err != nil {
		return nil, err
	}
	view, err := h.Store.View(h.Spools...)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	for _, log := range view.Logs {
		abandoned, err := view.Abandoned(log)
		if err != nil {
			return nil, err
		}
		if len(abandoned) > 0 {
			removal.Frames[log.ID] = append(removal.Frames[log.ID], abandoned...)
		}
	}
	var spools []spool.Spool
	for _, sp := range view.Spools {
		backlog, err := sp.Backlog()
		if err != nil {
			return nil, err
		}
		for cause, events := range backlog.Dropped {
			removal.Dropped[cause] += events
		}
		for _, path := range backlog.SetAside {
			if spool.MayHoldFrames(path) && !slices.Contains(known, path) {
				removal.Files = append(removal.Files, path)
			}
		}
		if backlog.Uncaptured > 0 {
			removal.Files = append(removal.Files, sp.UncapturedDir())
		}
		spools = append(spools, sp.Spool)
	}
	return spools, nil
}
