package doctor

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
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

// Verify checks every checksum of the rings, cursors, overflow files and archives. It marks a damaged log for healing.
func Verify(st store.Store, view *store.View) Verification {
	v := VerifySpools(view)
	for _, log := range view.Logs {
		v.addLog(st, log)
	}
	return v
}

// VerifySpools is Verify for what is not yet archived.
func VerifySpools(view *store.View) Verification {
	var v Verification
	for _, sp := range view.Spools {
		v.addSpool(sp)
	}
	return v
}

func (v *Verification) addLog(st store.Store, log store.Log) {
	released, err := log.Released()
	v.add(err)
	report, err := log.Archive.Verify(released)
	v.add(err)
	v.ArchivedFrames += report.Frames
	v.Segments += report.Segments
	v.Torn = append(v.Torn, report.Torn...)
	for _, problem := range report.Problems {
		if archive.IsLost(problem) && errors.Is(problem, archive.ErrMissing) {
			continue // the losses have those that count
		}
		if errors.Is(problem, archive.ErrDamaged) {
			st.Suspect(log.ID)
		}
		v.add(fmt.Errorf("%w; %s", problem, fixRemedy))
	}
	losses, err := log.Losses()
	v.add(err)
	for _, loss := range losses {
		if loss.Cause != store.InRing { // nothing that is stored is wrong
			v.add(log.LostError(loss, loss.Range))
		}
	}
}

func (v *Verification) addSpool(sp store.OpenSpool) {
	v.add(sp.Err)
	if sp.Ring != nil {
		good, err := sp.Ring.Verify()
		cursors, listErr := cursor.List(sp.Ring)
		v.HotFrames += good
		if spool.Repairable(err) {
			err = fmt.Errorf(`%w; run "reel recover"`, err)
		}
		if _, inFrames := errors.AsType[*ring.DamageError](err); inFrames {
			err = fmt.Errorf("%w; %s", err, acceptRemedy)
		}
		v.add(err, listErr)
		for _, c := range cursors {
			if c.Err != nil {
				v.add(fmt.Errorf("%w; %s", c.Err, flushRemedy))
			}
		}
	}
	ids, err := sp.Overflows()
	v.add(err)
	for _, id := range ids {
		if err := sp.ReadOverflow(id, func(int, []byte) error { v.OverflowFrames++; return nil }); errors.Is(err, spool.ErrDamaged) {
			v.add(fmt.Errorf("%w; %s", err, acceptRemedy))
		} else if !errors.Is(err, fs.ErrNotExist) {
			v.add(err)
		}
	}
}
