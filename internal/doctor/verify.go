package doctor

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
)

// Verification is what Verify found. It counts what is good, and has a problem for each damaged or missing thing.
type Verification struct {
	Findings
	RingFrames, OverflowFrames, ArchivedFrames uint64
}

// Verify checks every checksum of the rings, cursors, overflow files and archives. It marks a damaged log for healing.
func Verify(st store.Store, view *store.View) *Verification {
	v := verifySpools(view)
	for _, log := range view.Logs {
		v.addLog(st, log)
	}
	return v
}

// verifySpools is Verify for what is not yet archived.
func verifySpools(view *store.View) *Verification {
	v := &Verification{}
	for _, sp := range view.Spools {
		v.addError(sp.Err, "")
		if sp.Ring != nil {
			v.addRing(sp.Ring)
		}
		v.addOverflows(sp.Spool)
	}
	return v
}

// addError adds a problem for each of the errors that err joins.
func (v *Verification) addError(err error, remedy string) {
	if err == nil {
		return
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		v.problem(line, remedy)
	}
}

func (v *Verification) addLog(st store.Store, log store.Log) {
	released, err := log.Released()
	v.addError(err, "")
	report, err := log.Archive.Verify(released)
	v.addError(err, "")
	v.ArchivedFrames += report.Frames
	for _, path := range report.Torn {
		v.note("%s ends in an unfinished write, which lost nothing.", path)
	}
	for _, problem := range report.Problems {
		if archive.IsLost(problem) && errors.Is(problem, archive.ErrMissing) {
			continue // the losses have those that count
		}
		if errors.Is(problem, archive.ErrDamaged) {
			st.Suspect(log.ID)
		}
		v.addError(problem, healRemedy)
	}
	losses, err := log.Losses()
	v.addError(err, "")
	for _, loss := range losses {
		if loss.Cause != store.InRing { // nothing that is stored is wrong
			v.addError(log.LostError(loss, loss.Range), "")
		}
	}
}

func (v *Verification) addRing(r *ring.Ring) {
	good, err := r.Verify()
	v.RingFrames += good
	var remedies []string
	if spool.Repairable(err) {
		remedies = append(remedies, recoverRemedy)
	}
	if _, inFrames := errors.AsType[*ring.DamageError](err); inFrames {
		remedies = append(remedies, acceptRemedy)
	}
	v.addError(err, strings.Join(remedies, "; "))
	cursors, err := cursor.List(r)
	v.addError(err, "")
	for _, c := range cursors {
		v.addError(c.Err, flushRemedy)
	}
}

func (v *Verification) addOverflows(sp spool.Spool) {
	ids, err := sp.Overflows()
	v.addError(err, "")
	count := func(int, []byte) error {
		v.OverflowFrames++
		return nil
	}
	for _, id := range ids {
		err := sp.ReadOverflow(id, count)
		if errors.Is(err, spool.ErrDamaged) {
			v.addError(err, acceptRemedy)
		} else if !errors.Is(err, fs.ErrNotExist) { // else a flusher has just taken it
			v.addError(err, "")
		}
	}
}
