package index

import (
	"cmp"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
)

// largeSessionBytes is the size from which a session is read alone, and its garbage is collected early.
const largeSessionBytes = 32 << 20

// readers bounds how many sessions are in memory to be read at once.
func readers() int { return min(runtime.GOMAXPROCS(0), 4) }

// current returns the session's entry, or nil if it has none or has had frames since.
func (x *index) current(s archive.Session) *entry {
	e := x.entries[s.ID]
	if e == nil || e.Stamp != stampOf(s) || e.awaitsElders() && e.Elders != x.eldersOf(s) {
		return nil
	}
	return e
}

func (e *entry) awaitsElders() bool { return e.LacksBase || e.LacksAncestor }

// eldersOf stands for the frames of all sessions that this one could continue.
func (x *index) eldersOf(s archive.Session) (sum int64) {
	for _, other := range x.sessions {
		if other.Handle == s.Handle && (other.Untimed || !other.Start.After(s.End)) {
			sum += int64(transcript.Digest(other.ID, strconv.FormatInt(other.Frames, 10)))
		}
	}
	return sum
}

func (x *index) lacking(sessions []archive.Session, needs parts) (stale []archive.Session) {
	for _, s := range sessions {
		if e := x.current(s); e == nil || e.Has&needs != needs {
			stale = append(stale, s)
		}
	}
	return stale
}

// update gives each of the sessions a current entry with those parts. It may replace any other entry.
func (x *index) update(sessions []archive.Session, needs parts) error {
	if len(x.lacking(sessions, needs)) == 0 {
		return nil
	}
	x.beginWriting()
	stale := x.lacking(sessions, needs)
	var mu sync.Mutex
	var unrelated []*entry
	relate := func() error {
		err := x.findFamilies(unrelated)
		x.writer.unsaved = err == nil
		unrelated = nil
		return err
	}
	err := readEach(x.view, stale, x.progress, func(s archive.Session, own *store.View) error {
		mu.Lock()
		r := sessionReader{whole: x.view, pack: x.pack, entry: x.entryToFill(s)}
		r.isNew = x.current(s) == nil
		mu.Unlock()
		if err := r.read(own, needs); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		x.keep(&r.entry, s)
		if r.hasNewClaims {
			unrelated = append(unrelated, &r.entry)
		}
		if x.writer.lock == nil || time.Since(x.writer.saved) < saveInterval {
			return nil
		}
		if err := relate(); err != nil {
			return err
		}
		x.save()
		return nil
	})
	err = cmp.Or(err, relate())
	if err != nil { // entries may lack their families
		x.pack.keepInMemory()
	}
	return err
}

// entryToFill returns a copy of what still holds of the session.
func (x *index) entryToFill(s archive.Session) entry {
	if e := x.current(s); e != nil {
		return *e
	}
	return entry{ID: s.ID, Stamp: stampOf(s)}
}

func (x *index) keep(e *entry, s archive.Session) {
	if old := x.entries[e.ID]; old != nil { // another's reading may have changed it meanwhile
		e.Family = old.Family
	}
	if e.awaitsElders() {
		e.Elders = x.eldersOf(s)
	}
	x.put(e)
}

// readEach calls read for each of the sessions, several at a time, with a view that has its frames. Progress may be nil.
func readEach(
	view *store.View, sessions []archive.Session, progress func(doneBytes, totalBytes int64), read func(archive.Session, *store.View) error,
) error {
	if len(sessions) == 0 {
		return nil
	}
	var doneBytes, totalBytes int64
	for _, s := range sessions {
		totalBytes += s.TranscriptBytes
	}
	var mu sync.Mutex
	readOne := func(s archive.Session, own *store.View) error {
		err := read(s, own)
		mu.Lock()
		defer mu.Unlock()
		doneBytes += s.TranscriptBytes
		if progress != nil {
			progress(doneBytes, totalBytes)
		}
		return err
	}
	var group errgroup.Group
	group.SetLimit(readers())
	isLarge := func(s archive.Session) bool { return s.TranscriptBytes >= largeSessionBytes }
	err := view.Split(slices.DeleteFunc(slices.Clone(sessions), isLarge), func(s archive.Session, own *store.View) {
		group.Go(func() error { return readOne(s, own) })
	})
	err = cmp.Or(err, group.Wait())
	if err != nil || !slices.ContainsFunc(sessions, isLarge) {
		return err
	}
	stop := collectEarly()
	defer stop()
	for _, s := range sessions {
		if isLarge(s) {
			err = cmp.Or(err, readOne(s, view))
			runtime.GC() // or what comes next would pile up on its garbage
		}
	}
	return err
}
