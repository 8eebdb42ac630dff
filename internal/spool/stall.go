package spool

import (
	"fmt"
	"os"
	"time"

	"github.com/reel/reel/ring"
)

const (
	// PingName is the file that a flusher deletes to show that it is at work.
	PingName = "ping"
	pingPoll = 2 * time.Millisecond
)

// AnswerPing is what a flusher does when it sees PingName.
func (s Spool) AnswerPing() { _ = os.Remove(s.path(PingName)) }

// CheckStall fails if a process holds the flusher's lock and for that long neither answers nor makes progress.
func (s Spool) CheckStall(r *ring.Ring, patience time.Duration) error {
	if !s.Locked() {
		return nil
	}
	_, pid := s.Holder()
	if pid == 0 {
		return s.checkNameless(patience)
	}
	if s.writeNote(PingName, "") != nil { // where nothing can be written, nothing can be asked
		return nil
	}
	before := s.progress(r)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pingPoll) {
		_, err := os.Lstat(s.path(PingName))
		_, holder := s.Holder()
		if err != nil || holder != pid || !s.Locked() || s.progress(r) != before {
			return nil
		}
	}
	return fmt.Errorf(`the flusher of %s is stalled, and has not answered for %v; `+
		`if it is stopped, run "kill -CONT %d", and otherwise end that process`, s, patience, pid)
}

// checkNameless fails if the lock's holder for that long neither says who it is nor answers.
// Progress is no excuse: a flusher that does neither does not read the settings again either.
func (s Spool) checkNameless(patience time.Duration) error {
	// This ping has content, so it fails on a disk that has no room for the holder's id.
	if s.writeNote(PingName, "who\n") != nil {
		return nil
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pingPoll) {
		_, err := os.Lstat(s.path(PingName))
		_, pid := s.Holder()
		if err != nil || pid != 0 || !s.Locked() {
			return nil
		}
	}
	return fmt.Errorf(`the flusher of %s does not answer, so it is of an earlier release and ignores changes to the settings; `+
		`end that process, which has %s open, as lsof shows`,
		s, s.path(lockName))
}

// progress changes whenever the archive takes a frame or an overflow file goes.
func (s Spool) progress(r *ring.Ring) string {
	var archived uint64
	if r != nil {
		archived, _ = Position(r, ArchiveCursor)
	}
	oldest := ""
	if waiting, _ := s.Overflows(); len(waiting) > 0 {
		oldest = waiting[0]
	}
	return fmt.Sprint(archived, " ", oldest)
}
