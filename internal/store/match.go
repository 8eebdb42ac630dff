package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
	"github.com/reel/reel/ring/durable"
)

// match returns the log that r feeds: the newest of its logs whose archive it
// carries on. If there is none, the record is new: the ring's own log if it never
// had one, and otherwise a fork, as after a restore from a backup.
func (s Store) match(logInfos []LogInfo, sp spool.Spool, r *ring.Ring, taken []string) (LogInfo, error) {
	stats, err := r.Stats()
	if err != nil {
		return LogInfo{}, err
	}
	fresh := LogInfo{
		Version: logInfoVersion, ID: r.ID().String(), Ring: r.ID().String(), First: stats.First, Created: time.Now().UTC(),
		Spool: string(sp), Own: sp == s.ownSpool(),
	}
	candidates := slices.DeleteFunc(slices.Clone(logInfos), func(logInfo LogInfo) bool { return logInfo.Ring != fresh.Ring })
	for i, logInfo := range candidates {
		if logInfo.Guessed {
			candidates[i] = fresh
			candidates[i].First = min(logInfo.First, fresh.First)
			candidates[i].Created = logInfo.Created
		}
	}
	slices.Reverse(candidates)
	// Copies of one ring can be told apart only by their place, until they differ.
	slices.SortStableFunc(candidates, func(a, b LogInfo) int { return rank(b, sp) - rank(a, sp) })
	if slices.ContainsFunc(logInfos, func(logInfo LogInfo) bool { return logInfo.Pulled && logInfo.ID == fresh.ID }) {
		fresh.ID = newID() // the ring of a log that was pulled has been brought here
	}
	var gapped []LogInfo
	for _, logInfo := range candidates {
		fit, differs, err := s.compare(logInfo, r)
		if slices.Contains(taken, logInfo.ID) && fit != diverges {
			fit = diverges
			differs = stats.First
		}
		switch {
		case err != nil, fit == continues:
			return logInfo, err
		case fit == leavesGap:
			gapped = append(gapped, logInfo)
		case fresh.ForkedFrom == "" || differs > fresh.First:
			fresh.ID = newID()
			fresh.ForkedFrom = logInfo.ID
			fresh.First = differs
		}
	}
	// A gap before a fork's frames is no loss, and a gap after the last of them is.
	if len(gapped) > 0 && fresh.ForkedFrom == "" {
		return slices.MaxFunc(gapped, func(a, b LogInfo) int { return cmp.Compare(a.First, b.First) }), nil
	}
	return fresh, nil
}

// fit is how a ring stands to an archive.
type fit int

const (
	continues fit = iota
	leavesGap     // it has released frames that the archive lacks
	diverges
)

func rank(r LogInfo, sp spool.Spool) int {
	if r.Spool == string(sp) {
		return 1
	}
	return 0
}

// compare says how the ring fits the log's archive and, if it diverges, at which frame.
func (s Store) compare(logInfo LogInfo, r *ring.Ring) (_ fit, differs uint64, err error) {
	// Beside a running flusher, this order makes neither a gap nor a short ring appear.
	before, err := r.Stats()
	if err != nil {
		return diverges, 0, err
	}
	a := s.Archive(logInfo)
	archived, err := a.Last()
	if err != nil {
		return diverges, 0, err
	}
	stats, err := r.Stats()
	if err != nil {
		return diverges, 0, err
	}
	from := max(stats.First, logInfo.First)
	if stats.Last+1 < logInfo.First {
		return diverges, stats.First, nil
	}
	hot := s.log(logInfo, r).StoredFrames().NewReader(from)
	cold := flush.Log{Cold: a.NewReader()}.NewReader(from)
	for seq := from; seq <= min(archived, stats.Last); seq++ {
		ours, err := hot.Next()
		if err != nil {
			return diverges, 0, err
		}
		theirs, err := cold.Next()
		if err != nil && !errors.Is(err, io.EOF) {
			return diverges, 0, err
		}
		if err == nil && !sameEvent(ours.Event(), theirs.Event()) {
			return diverges, seq, nil
		}
	}
	switch {
	case stats.Last < archived:
		return diverges, stats.Last + 1, nil
	case before.First > archived+1:
		return leavesGap, 0, nil
	default:
		return continues, 0, nil
	}
}

// sameEvent gives damage the benefit of the doubt. A stand-in has at most the time of its frame.
func sameEvent(a, b codec.Event) bool {
	if flush.Recaptured.Is(&b) || flush.IsRemoval(&b) && a.Time.Equal(b.Time) {
		return true
	}
	return a.Scope == codec.ScopeReel || b.Scope == codec.ScopeReel || a.Time.Equal(b.Time) && a.Name == b.Name && bytes.Equal(a.Payload, b.Payload)
}

// Claim is the right to write one log's archive.
type Claim struct {
	Log
	// Diverged is true if the store has lost, or never had, frames that the ring has released.
	Diverged bool
	lock     *os.File
}

// Claim finds or starts the log that r feeds, for the holder of its spool's lock.
func (s Store) Claim(sp spool.Spool, r *ring.Ring) (*Claim, error) {
	for taken := []string(nil); ; {
		logInfos, err := s.LogInfos()
		if err != nil {
			return nil, err
		}
		logInfo, err := s.match(logInfos, sp, r, taken)
		if err == nil {
			err = s.publish(logInfo)
		}
		if err != nil {
			return nil, err
		}
		known := slices.ContainsFunc(logInfos, func(other LogInfo) bool { return other.ID == logInfo.ID })
		claim, err := s.claimMatched(logInfo, r, known)
		switch {
		case errors.Is(err, durable.ErrLocked):
			if !s.awaitRecord(logInfo.ID) {
				taken = append(taken, logInfo.ID)
			}
		case !errors.Is(err, errStaleMatch):
			return claim, err
		}
	}
}

var errStaleMatch = errors.New("the log has gone on from a copy of the ring")

// claimMatched locks the log. Two spools can hold copies of one ring, and each has a lock of its own,
// so the other's flusher may hold the log, or have written to it since the match.
func (s Store) claimMatched(logInfo LogInfo, r *ring.Ring, known bool) (*Claim, error) {
	lock, err := s.lockRecord(logInfo.ID, time.Now())
	if err != nil {
		return nil, err
	}
	fit, _, err := s.compare(logInfo, r)
	if err == nil && fit == diverges {
		err = errStaleMatch
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	startsLate := !known && logInfo.ForkedFrom == "" && logInfo.First > 1
	return &Claim{Log: s.log(logInfo, r), Diverged: fit == leavesGap || startsLate, lock: lock}, nil
}

// awaitRecord reports whether the lock on a log's record has come free, as that of a killed flusher does.
func (s Store) awaitRecord(id string) bool {
	lock, err := s.lockRecord(id, time.Now().Add(spool.HandoverLimit))
	if err != nil {
		return !errors.Is(err, durable.ErrLocked) // the next attempt reports any other failure
	}
	lock.Close()
	return true
}

func (s Store) lockRecord(id string, deadline time.Time) (*os.File, error) {
	lock, err := os.Open(s.recordPath(id))
	if err != nil {
		return nil, err
	}
	if err := durable.Lock(context.Background(), lock, durable.Exclusive, deadline); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// Close gives up the claim. It leaves the ring open.
func (c *Claim) Close() error { return c.lock.Close() }
