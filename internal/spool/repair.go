package spool

import (
	"encoding/hex"
	"errors"
	"time"

	"github.com/reel/reel/ring"
)

// RecoveredPrefix starts the name under which Repair keeps a damaged ring.
const RecoveredPrefix = "ring.recovered-"

const idName = "log-id"

// noteID is a precaution, which nothing waits for.
func (s Spool) noteID(id ring.ID) {
	if text, _ := s.readNote(idName); text != id.String() {
		_ = s.writeNote(idName, id.String())
	}
}

// LogID returns the id of the spool's ring, from the copy beside it, or "".
func (s Spool) LogID() string {
	text, _ := s.readNote(idName)
	return text
}

// Repairable reports whether err is one that Repair is for.
func Repairable(err error) bool {
	return errors.Is(err, ring.ErrHeader) || errors.Is(err, ring.ErrTruncated)
}

// NeedsRepair reports whether the ring's header is damaged, or its file cut short.
func (s Spool) NeedsRepair() bool {
	r, err := s.OpenRing(ring.Options{MustExist: true})
	if err == nil {
		defer r.Close()
		_, err = r.Verify()
	}
	return Repairable(err)
}

// Repair salvages the ring's frames. The ids are those that it may have had.
func (s Spool) Repair(ids []ring.ID) (frames uint64, kept string, err error) {
	if text, _ := s.readNote(idName); ValidID(text) {
		id, _ := hex.DecodeString(text)
		ids = append([]ring.ID{ring.ID(id)}, ids...)
	}
	kept = s.path(RecoveredPrefix + time.Now().UTC().Format("20060102T150405.000"))
	frames, err = ring.Repair(s.path("ring"), kept, ids...)
	if err != nil {
		return 0, "", err
	}
	return frames, kept, s.ForgetCheckpoints()
}
