package daemon

import (
	"context"

	"github.com/reel/reel/internal/spool"
)

// Recovery is what became of a ring whose header was damaged.
type Recovery struct {
	// Frames were salvaged.
	Frames uint64
	// Kept is where the damaged file is now. It is empty if nothing was changed.
	Kept string
}

// Recover repairs a spool's ring if it needs that, and archives what it holds.
func (f *Flusher) Recover(ctx context.Context, sp spool.Spool) (Recovery, error) {
	if !sp.NeedsRepair() {
		return Recovery{}, nil
	}
	ids, err := f.Store().RingIDs()
	if err != nil {
		return Recovery{}, err
	}
	frames, kept, err := sp.Repair(ids)
	if err != nil {
		return Recovery{}, err
	}
	if sp == f.ownSpool() { // its checkpoints are gone, and with them the proof that nothing is missing
		if err := f.ImportFollowed(ctx); err != nil {
			f.Warn(err)
		}
	}
	return Recovery{Frames: frames, Kept: kept}, f.Drain(ctx, sp)
}
