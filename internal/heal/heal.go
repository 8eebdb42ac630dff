// Package heal finds damage in the store's archive, and mends it from any good copy.
//
//	h := heal.Healer{Store: s, Spools: spools, Import: importFiles}
//	checked, err := h.Check(ctx, heal.Sweep)
//	outcome, err := h.Heal(ctx)
//
// Check only marks the logs that it finds damaged. Heal goes in steps, each of which a
// crash may end and the next run takes up:
//
//  1. A damaged segment is set aside. Its successor has tombstones for what cannot be read.
//  2. The lake's copies replace tombstones.
//  3. Transcripts that have lost bytes are recorded again from the agent's files. If that
//     accounts for every frame of a block, stand-ins replace its tombstones.
//
// The tombstones that are left are an open loss, until a pull mends them or a person
// accepts it. Any number of processes may heal one store: they take turns.
package heal

import (
	"context"
	"errors"
	"slices"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring/durable"
)

// Healer checks and heals one store.
type Healer struct {
	Store store.Store
	// Spools are the home's own, and then any others.
	Spools []spool.Spool
	// Import, if set, records the files and has them archived.
	Import func(context.Context, []capture.Request) error
	// Thorough makes Heal search again where it lately found nothing, and for losses that were accepted.
	Thorough bool
}

// Outcome counts what Heal did.
type Outcome struct {
	// Segments were replaced.
	Segments int
	// FromLake and FromFiles are the frames that were mended, and Lost those that are still an open loss.
	FromLake, FromFiles, Lost uint64
	// Unread is why part of the lake could not be searched.
	Unread error
}

// Changed reports whether anything was replaced.
func (o Outcome) Changed() bool { return o.Segments > 0 || o.FromLake+o.FromFiles > 0 }

// Heal mends what Check or a reader has found, and every open loss that it can.
func (h *Healer) Heal(ctx context.Context) (o Outcome, err error) {
	ailing := false
	err = h.withLogs(func(logs []store.Log) error {
		lost, err := countLost(logs)
		ailing = lost > 0 || len(h.suspects(logs)) > 0 || h.Thorough && slices.ContainsFunc(logs, isWanting)
		return err
	})
	if err != nil || !ailing {
		return o, err
	}
	lock, err := durable.LockDir(ctx, h.Store.DamagedDir())
	if err != nil {
		return o, err
	}
	defer lock.Close()

	// Each step gets a new view, since the one before has changed the logs.
	for _, step := range []func(context.Context, []store.Log, *Outcome) error{h.setAside, h.mendFromLake, h.recapture, h.settle} {
		if err := h.withLogs(func(logs []store.Log) error { return step(ctx, logs, &o) }); err != nil {
			return o, err
		}
	}
	err = h.withLogs(func(logs []store.Log) (err error) {
		o.Lost, err = countLost(logs)
		return err
	})
	return o, err
}

// withLogs passes use the logs that may be judged now.
func (h *Healer) withLogs(use func([]store.Log) error) error {
	view, err := h.Store.View(h.Spools...)
	if err != nil {
		return err
	}
	defer view.Close()
	var logs []store.Log
	for _, log := range view.Logs {
		unstarted := log.Ring != nil && !h.Store.Has(log.ID)
		// What looks lost may be in a ring that "reel recover" will open.
		awaitsRing := log.Ring == nil && !log.Pulled && view.RingIsDamaged(log)
		if !unstarted && !awaitsRing {
			logs = append(logs, log)
		}
	}
	return use(logs)
}

func (h *Healer) suspects(logs []store.Log) []store.Log {
	var found []store.Log
	for _, log := range logs {
		if h.Store.IsSuspect(log.ID) {
			found = append(found, log)
		}
	}
	return found
}

func isWanting(log store.Log) bool {
	wanting, err := log.Wanting()
	return len(wanting) > 0 || err != nil // a later step reports it
}

func countLost(logs []store.Log) (frames uint64, err error) {
	for _, log := range logs {
		losses, err := log.Losses()
		if err != nil {
			return 0, err
		}
		for _, loss := range losses {
			frames += loss.Count()
		}
	}
	return frames, nil
}

func (h *Healer) setAside(ctx context.Context, logs []store.Log, o *Outcome) error {
	for _, log := range logs {
		suspect := h.Store.IsSuspect(log.ID)
		parts, released, err := log.Parts()
		if err != nil {
			return err
		}
		for _, part := range parts {
			if !suspect && !part.Missing || !replaceable(part) {
				continue
			}
			damage, err := log.Archive.Check(part, released)
			if err == nil && !damage.None() {
				err = log.SetAside(ctx, part, damage)
				o.Segments++
			}
			err = errors.Join(err, ctx.Err())
			if err != nil {
				return err
			}
		}
		if suspect {
			if err := h.Store.Clear(log.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func replaceable(part archive.Part) bool {
	return !part.Missing || part.Count() <= archive.MaxGapFrames
}
