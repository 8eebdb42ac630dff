package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

// maxNamed is how many sessions one problem names.
const maxNamed = 3

// LogStatus is one log's archive.
type LogStatus struct {
	ID          string `json:"id"`
	Spool       string `json:"spool"`
	ForkedFrom  string `json:"forked_from,omitempty"`
	Pulled      bool   `json:"pulled"`
	FirstSeq    uint64 `json:"first_seq"`
	ArchivedSeq uint64 `json:"archived_seq"`
	Segments    int    `json:"segments"`
	SizeBytes   int64  `json:"size_bytes"`
	// Lost counts the frames that are tombstones, undecodable or missing, and whose loss is not accepted.
	Lost int64 `json:"lost"`
}

func (s *Status) addLog(st store.Store, view *store.View, log store.Log) {
	contents, err := log.Archive.Contents()
	if err != nil {
		s.check(err)
		return
	}
	summary, _ := log.WithUnarchived(contents) // the spool's status has what is wrong with the ring
	for _, session := range summary.Sessions {
		s.sessionIDs[session.ID] = true
	}
	losses, err := log.Losses()
	s.check(err)
	status := LogStatus{
		ID: log.ID, Spool: log.Spool, ForkedFrom: log.ForkedFrom, Pulled: log.Pulled, FirstSeq: log.First,
		ArchivedSeq: max(contents.Last, log.First-1), Segments: contents.Segments, SizeBytes: contents.SizeBytes,
	}
	for _, loss := range losses {
		status.Lost += int64(loss.Count())
	}
	s.Logs = append(s.Logs, status)

	if st.IsSuspect(log.ID) {
		s.addDamage(log.ID)
	} else if status.Lost > 0 {
		text := fmt.Sprintf("%slog %s has lost %s", whose(losses), log.ID, term.Count(status.Lost, "frame"))
		s.problem(text, s.remedyFor(log, losses))
	}
	if log.Pulled && contents.Missing > 0 {
		s.note(`log %s lacks %s that "reel pull" has not fetched`, log.ID, term.Count(contents.Missing, "frame"))
	}
	if log.Guessed {
		s.note("the record of where log %s came from is damaged, so it counts as pulled; its frames are not harmed", log.ID)
	}
	if log.ForkedFrom != "" && !log.Pulled {
		s.note("log %s forked from %s at frame %d, where its ring and that archive disagreed", log.ID, log.ForkedFrom, log.First)
	}
	s.addClosedLosses(view, log)
	bodies, err := log.Bodies.List()
	s.check(err)
	if err == nil && len(bodies) > 0 && log.Ring == nil && log.ID == log.LogInfo.Ring {
		s.note("set aside, since its ring is gone: %s in %s", term.Count(len(bodies), "large frame"), log.Bodies)
	}
}

// addClosedLosses reports what is gone and is in no reader's way.
func (s *Status) addClosedLosses(view *store.View, log store.Log) {
	abandoned, err := view.Abandoned(log)
	s.check(err)
	if err == nil && len(abandoned) > 0 {
		remedy := "restore the store from a backup, or " + acceptRemedy
		if s.bucket != "" {
			remedy = pullRemedy
		}
		s.problem(fmt.Sprintf("the store that had the first %s of log %s is gone", term.Count(log.First-1, "frame"), log.ID), remedy)
	}
	accepted, err := log.Accepted()
	s.check(err)
	if err == nil && len(accepted) > 0 {
		s.AcceptedLoss = true
		s.note("log %s has lost frames, and that was accepted", log.ID)
	}
}

func (s *Status) addDamage(log string) {
	remedy := healRemedy
	if s.readOnly {
		remedy = "copy the home to where it can be written, and there " + remedy
	}
	s.problem(fmt.Sprintf("the archive of log %s is damaged", log), remedy)
}

// whose starts a problem with the sessions that have lost frames, if those are known.
func whose(losses []store.Loss) string {
	var ids []string
	for _, loss := range losses {
		for _, session := range loss.Sessions {
			ids = append(ids, session.ID)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	switch {
	case len(ids) == 0:
		return ""
	case len(ids) == 1:
		return fmt.Sprintf("session %s may be incomplete: ", ids[0])
	case len(ids) <= maxNamed:
		return fmt.Sprintf("sessions %s may be incomplete: ", strings.Join(ids, ", "))
	default:
		return fmt.Sprintf("%d sessions, such as %s, may be incomplete: ", len(ids), strings.Join(ids[:maxNamed], ", "))
	}
}

func (s *Status) remedyFor(log store.Log, losses []store.Loss) string {
	has := func(cause store.Cause) bool {
		return slices.ContainsFunc(losses, func(loss store.Loss) bool { return loss.Cause == cause })
	}
	switch {
	case has(store.Missing) && !log.Pulled:
		return healRemedy
	case (has(store.Damaged) || has(store.Missing)) && (log.Pulled || inBucket(s.bucket, log, losses)):
		return pullRemedy
	case log.Pulled:
		return "no copy that Reel knows of has them, so " + acceptRemedy
	default:
		return "transcripts whose files exist have been recorded again, but no copy that Reel knows of has all the frames, so " + acceptRemedy
	}
}

func inBucket(bucket bucket.State, log store.Log, losses []store.Loss) bool {
	if bucket == "" {
		return false
	}
	receipts, _ := bucket.Receipts(log) // the doctor reports a ledger that cannot be read
	if len(receipts) == 0 {             // the ledger may be what is gone
		return true
	}
	return slices.ContainsFunc(receipts, func(r upload.Receipt) bool {
		sent := archive.Range{First: r.First, Last: r.Last}
		forked := r.Log != log.ID // as it does when the bucket has frames where the archive has tombstones
		return (r.StandIns == 0 || forked) && slices.ContainsFunc(losses, func(loss store.Loss) bool { return loss.Overlaps(sent) })
	})
}
