package index

import (
	"encoding/json"
	"os"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
)

const (
	// cacheVersion must rise when Info or the checks change, so that sessions are read again.
	cacheVersion = 3
	// saveInterval is how much work an interrupted listing loses.
	saveInterval = 5 * time.Second
)

// cache is the stored facts. It can always be made again, so no failure to read or write it is reported.
type cache struct {
	Version  int               `json:"version"`
	Parser   int               `json:"parser"`
	Sessions map[string]cached `json:"sessions"`

	path    string
	changed bool
	saved   time.Time
}

type cached struct {
	Stamp stamp `json:"stamp"`
	Facts facts `json:"facts"`
}

// stamp changes with every frame of a session.
type stamp struct {
	Frames          int64 `json:"frames"`
	TranscriptBytes int64 `json:"transcript_bytes"`
	EndMicros       int64 `json:"end"`
}

func stampOf(s archive.Session) stamp { return stamp{s.Frames, s.TranscriptBytes, s.End.UnixMicro()} }

// loadCache keeps what the file has on these sessions.
func loadCache(path string, sessions []archive.Session) *cache {
	c := &cache{Version: cacheVersion, Parser: transcript.ParserVersion(), Sessions: map[string]cached{}, path: path, saved: time.Now()}
	var stored cache
	text, _ := os.ReadFile(path)
	err := json.Unmarshal(text, &stored)
	if err != nil || stored.Version != c.Version || stored.Parser != c.Parser {
		return c
	}
	for _, s := range sessions {
		if entry, found := stored.Sessions[s.ID]; found {
			c.Sessions[s.ID] = entry
		}
	}
	return c
}

func (c *cache) get(s archive.Session) (_ facts, fresh bool) {
	entry := c.Sessions[s.ID]
	return entry.Facts, entry.Stamp == stampOf(s)
}

func (c *cache) put(s archive.Session, f facts) {
	c.Sessions[s.ID] = cached{stampOf(s), f}
	c.changed = true
	if time.Since(c.saved) > saveInterval {
		c.save()
	}
}

// save does nothing where no flusher has made the store yet.
func (c *cache) save() {
	if !c.changed {
		return
	}
	c.changed = false
	c.saved = time.Now()
	_ = store.SaveCache(c.path, c)
}
