package store

import (
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
)

// recentFrames is how much of a log's end is searched for a hook's event.
const recentFrames = 1000

// NoteHooks caches the time of the last hook's event among frames that have just been archived.
func (s Store) NoteHooks(frames []flush.Frame) {
	for _, f := range slices.Backward(frames) {
		if codec.InScope(f.Payload, codec.ScopeHook) {
			_ = SaveCache(s.path("heard.json"), f.Event().Time) // without it, status searches the logs
			return
		}
	}
}

// LastHeard returns the time of the last hook's event on this machine, or zero if none is known.
func (s Store) LastHeard(view *View) time.Time {
	var heard time.Time
	text, _ := os.ReadFile(s.path("heard.json"))
	cached := json.Unmarshal(text, &heard) == nil
	for _, log := range view.Logs {
		if log.Ring == nil {
			continue
		}
		last, _ := log.Last() // status reports a ring that cannot be read
		from := last - min(last, recentFrames)
		if cached {
			released, _ := log.Released()
			from = max(from, released+1)
		}
		for e := range log.stored(archive.Filter{From: from}) {
			if e.Scope == codec.ScopeHook && e.Time.After(heard) {
				heard = e.Time
			}
		}
	}
	return heard
}
