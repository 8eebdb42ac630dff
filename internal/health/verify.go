package health

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/restore"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

// Verification is what Verify found.
type Verification struct {
	HotFrames, OverflowFrames, ArchivedFrames uint64
	Segments                                  int
	// Torn names the segments that end in an unfinished write, which lost nothing.
	Torn []string
	// Problems joins one error for each damaged or missing thing.
	Problems error
}

func (v *Verification) add(errs ...error) {
	v.Problems = errors.Join(append([]error{v.Problems}, errs...)...)
}

// Verify checks every checksum of the rings, cursors, overflow files and archives.
func Verify(view *store.View) (v Verification) {
	for _, sp := range view.Spools {
		v.addSpool(sp)
	}
	for _, log := range view.Logs {
		released, err := log.Released()
		v.add(err)
		report, err := log.Archive.Verify(released)
		if log.Pulled { // what has not been pulled is not lost
			report.Problems = slices.DeleteFunc(report.Problems, func(err error) bool { return errors.Is(err, archive.ErrMissing) })
			if len(report.Problems) > 0 {
				report.Problems = append(report.Problems, fmt.Errorf(`the bucket has that log: move %s away and run "reel pull"`, log.Archive.Dir))
			}
		}
		v.add(append(report.Problems, err)...)
		v.ArchivedFrames, v.Segments, v.Torn = v.ArchivedFrames+report.Frames, v.Segments+report.Segments, append(v.Torn, report.Torn...)
	}
	return v
}

func (v *Verification) addSpool(sp store.OpenSpool) {
	if v.add(sp.Err); sp.Ring != nil {
		good, err := sp.Ring.Verify()
		cursors, listErr := cursor.List(sp.Ring)
		if v.HotFrames += good; spool.Repairable(err) {
			err = fmt.Errorf(`%w; run "reel recover"`, err)
		}
		v.add(err, listErr)
		for _, c := range cursors {
			v.add(c.Err)
		}
	}
	ids, err := sp.Overflows()
	v.add(err)
	for _, id := range ids {
		if err := sp.ReadOverflow(id, func(int, []byte) error { v.OverflowFrames++; return nil }); !errors.Is(err, fs.ErrNotExist) {
			v.add(err)
		}
	}
}

// Recapture makes the next import start over on the transcripts that have lost
// bytes, and returns how many those are. Their checkpoints would hide the loss.
func Recapture(view *store.View) (files int, err error) {
	own := view.Spools[0]
	if own.Ring == nil || own.Foreign != nil {
		return 0, nil
	}
	catalog, err := restore.Scan(view, "", time.Time{})
	if err != nil {
		return 0, err
	}
	return capture.Distrust(own.Spool, catalog.Held())
}
