package daemon

import (
	"os"
	"slices"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
	"github.com/reel/reel/ring"
)

// Flusher serves the spools of one home, under one reading of its settings.
type Flusher struct {
	Home     config.Home
	Settings config.Settings
	// Only, if not empty, names the sinks to run.
	Only []string
	// Warn is told of problems that do not stop the flusher. Goroutines call it at once.
	Warn func(error)
	// NewProgress, if set, is called at the start of each long job that a person may be waiting for.
	NewProgress func(label string, unit term.Unit) Progress

	// pin, if set, is the store's id, open. See pinned.
	pin *os.File
}

// Progress shows how far one job is.
type Progress interface {
	Set(done, total int64)
	// Before returns warn, made safe to call while the job shows.
	Before(warn func(error)) func(error)
	// Clear ends the show.
	Clear()
}

type noProgress struct{}

func (noProgress) Set(int64, int64)                    {}
func (noProgress) Before(warn func(error)) func(error) { return warn }
func (noProgress) Clear()                              {}

func (f *Flusher) progress(label string, unit term.Unit) Progress {
	if f.NewProgress == nil {
		return noProgress{}
	}
	return f.NewProgress(label, unit)
}

// Store returns the home's store.
func (f *Flusher) Store() store.Store { return store.Store(f.Home.Store()) }

func (f *Flusher) ownSpool() spool.Spool { return spool.Spool(f.Home.Spool()) }

// Spools returns the home's own spool, those in its settings, and the extra ones.
func (f *Flusher) Spools(extra ...string) (spools []spool.Spool) {
	for _, dir := range slices.Concat([]string{f.Home.Spool()}, f.Settings.Flush.Spools, extra) {
		if !slices.Contains(spools, spool.Spool(dir)) {
			spools = append(spools, spool.Spool(dir))
		}
	}
	return spools
}

// mayServe keeps the flusher from building again a sandbox's spool that has been deleted.
func (f *Flusher) mayServe(sp spool.Spool) bool {
	used, _ := sp.InUse()
	return used || sp == f.ownSpool()
}

// OpenRing opens a spool's ring, creating it at the size in the settings.
func (f *Flusher) OpenRing(sp spool.Spool) (*ring.Ring, error) {
	return sp.OpenRing(ring.Options{SizeBytes: f.Settings.Ring.Size.Bytes, LowMemory: true})
}

func (f *Flusher) lock(sp spool.Spool, holder spool.Holder) (*spool.Lock, error) {
	if err := f.present(); err != nil {
		return nil, err
	}
	return f.Store().Lock(sp, holder)
}
