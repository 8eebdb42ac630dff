package index

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/store"
)

// maxReaders bounds how many sessions are in memory to be checked at once.
const maxReaders = 4

// Session is one row of a listing.
type Session struct {
	archive.Session
	Facts
	// Prefix is a short start of the id that names no other session.
	Prefix string
}

// Query picks sessions. Empty fields pick all.
type Query struct {
	ID, Agent string
	// Project is an absolute folder that the session's is, or is below; or else any part of its path, in either case.
	Project string
	// Since and Until pick the sessions that were active at some time between them.
	Since, Until time.Time
	NeedsRepair  bool
	Limit        int
	// Progress, if set, is told how many bytes of transcripts have been read, and of how many.
	Progress func(doneBytes, totalBytes int64)
}

func (q Query) mayPick(s archive.Session) bool {
	timely := !s.Untimed && !s.End.Before(q.Since) && (q.Until.IsZero() || !s.Start.After(q.Until))
	return cmp.Or(q.ID, s.ID) == s.ID && strings.EqualFold(cmp.Or(q.Agent, s.Handle), s.Handle) && (timely || q.Since.IsZero() && q.Until.IsZero())
}

func (q Query) picks(f Facts) bool {
	if f.OnlyPromptHistory {
		return false
	}
	inProject := strings.Contains(strings.ToLower(f.Project), strings.ToLower(q.Project))
	if filepath.IsAbs(q.Project) {
		inProject = strings.HasPrefix(f.Project+"/", strings.TrimSuffix(q.Project, "/")+"/")
	}
	return inProject && (!q.NeedsRepair || f.Health == repair.NeedsRepair)
}

// List returns the sessions that q picks, the most recently active first, and whether its limit left any out.
func List(s store.Store, view *store.View, q Query) (found []Session, more bool, err error) {
	all, err := view.Sessions()
	if err != nil {
		return nil, false, err
	}
	known := loadCache(s.ListingPath(), all)
	prefixes := Prefixes(all)
	defer known.save()
	waiting := newestFirst(slices.DeleteFunc(all, func(s archive.Session) bool { return !q.mayPick(s) }))
	limit := len(waiting)
	if q.Limit > 0 {
		limit = min(limit, q.Limit)
	}
	for n := limit + 1; len(waiting) > 0 && len(found) <= limit; n *= 2 {
		batch := waiting[:min(n, len(waiting))]
		if err := q.learn(view, known, batch); err != nil {
			return nil, false, err
		}
		for _, session := range batch {
			if facts, _ := known.get(session); q.picks(facts) {
				found = append(found, Session{session, facts, prefixes[session.ID]})
			}
		}
		waiting = waiting[len(batch):]
	}
	return found[:min(limit, len(found))], len(found) > limit, nil
}

// newestFirst puts last the sessions that have no time but that of their import. Agents leave many such empty files.
func newestFirst(oldestFirst []archive.Session) []archive.Session {
	var timed, untimed []archive.Session
	for _, s := range slices.Backward(oldestFirst) {
		if s.Untimed {
			untimed = append(untimed, s)
		} else {
			timed = append(timed, s)
		}
	}
	return append(timed, untimed...)
}

// learn reads those of the sessions that the cache has nothing fresh on.
func (q Query) learn(view *store.View, known *cache, sessions []archive.Session) error {
	var stale []archive.Session
	var doneBytes, totalBytes int64
	for _, s := range sessions {
		if _, fresh := known.get(s); !fresh {
			stale = append(stale, s)
			totalBytes = totalBytes + s.TranscriptBytes
		}
	}
	if len(stale) == 0 {
		return nil
	}
	var (
		wg      sync.WaitGroup
		mu      sync.Mutex
		failure error
	)
	turns := make(chan struct{}, min(runtime.GOMAXPROCS(0), maxReaders))
	err := view.Split(stale, func(s archive.Session, own *store.View) {
		turns <- struct{}{}
		wg.Go(func() {
			facts, err := read(own, s.ID)
			<-turns
			mu.Lock()
			defer mu.Unlock()
			failure = cmp.Or(failure, err)
			if err == nil {
				known.put(s, facts)
			}
			doneBytes += s.TranscriptBytes
			if q.Progress != nil {
				q.Progress(doneBytes, totalBytes)
			}
		})
	})
	wg.Wait()
	return cmp.Or(err, failure)
}
