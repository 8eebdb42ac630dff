package health

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/home"
	"github.com/reel/reel/internal/importer"
	"github.com/reel/reel/internal/install"
	"github.com/reel/reel/internal/screen"
	"github.com/reel/reel/internal/store"
)

// sighting is a cache of what is known of one entry of record.exclude.
type sighting struct {
	// Seen is true once the entry has named a folder, or a session's. A project that is deleted later still needs it.
	Seen bool `json:"seen"`
	// Through has the last frame of each log that was searched for such a session.
	Through map[string]uint64 `json:"through,omitempty"`
}

// CheckExclusions returns an error for each entry of record.exclude that keeps nothing out, and
// so is likely to be mistyped. Besides the home's own sessions it looks at those in the files.
func CheckExclusions(h home.Home, settings home.Settings, view *store.View, files []importer.File) []error {
	if len(settings.Record.Exclude) == 0 {
		return nil
	}
	path := filepath.Join(h.Store(), "exclusions.json")
	cached, _ := os.ReadFile(path)
	var before map[string]sighting
	_ = json.Unmarshal(cached, &before) // what cannot be read is found again

	var errs []error
	after := map[string]sighting{}
	for _, entry := range settings.Record.Exclude {
		known := before[entry]
		known.Seen = known.Seen || screen.NamesFolder(entry) || hasMoved(entry, settings.Record.Exclude) || hasTranscript(entry, h, settings, view, files)
		if !known.Seen {
			known = searchLogs(entry, view, known.Through)
		}
		after[entry] = known
		if !known.Seen {
			errs = append(errs, fmt.Errorf("record.exclude has %s, which names no folder and no session's, so it keeps nothing out; "+
				"correct it in %s, or create the folder", entry, h.Config()))
		}
	}
	if fresh, _ := json.Marshal(after); !bytes.Equal(fresh, bytes.TrimSpace(cached)) {
		_ = store.SaveCache(path, after)
	}
	return errs
}

// hasMoved reports whether another entry names the same folder under this user's home. Transcripts from the old machine still need this one.
func hasMoved(entry string, all home.Projects) bool {
	return slices.ContainsFunc(all, func(other string) bool {
		rest, inHome := strings.CutPrefix(other, home.ExpandUser("~/"))
		return inHome && other != entry && strings.HasSuffix(entry, "/"+rest) && screen.NamesFolder(other)
	})
}

func hasTranscript(entry string, h home.Home, settings home.Settings, view *store.View, files []importer.File) bool {
	followed, _ := importer.Find(settings.Transcripts.Folders, func(error) {}) // the doctor reports these
	files = slices.Concat(files, followed)
	installs, _ := install.Records(h) // the status reports these
	for _, r := range installs {
		files = append(files, r.History(func(error) {})...)
	}
	for request := range capture.Captured(view.Spools[0].Spool) {
		files = append(files, importer.File{Request: request})
	}
	files = slices.DeleteFunc(files, func(f importer.File) bool { return screen.IsShared(f.Path) })
	inside, _ := importer.Split(files, home.Projects{entry})
	return len(inside) > 0
}

func searchLogs(entry string, view *store.View, through map[string]uint64) sighting {
	s := screen.New(home.Projects{entry}, nil)
	result := sighting{Through: map[string]uint64{}}
	for _, log := range view.Logs {
		result.Through[log.ID] = through[log.ID]
		for e, err := range log.Events(archive.Filter{From: through[log.ID] + 1}) {
			if _, lost := errors.AsType[*archive.LostError](err); err != nil && !lost {
				break
			}
			if s.Excludes(sessionIn(&e)) {
				return sighting{Seen: true}
			}
			result.Through[log.ID] = max(result.Through[log.ID], e.Seq)
		}
	}
	return result
}

// sessionIn returns the folder that an event names.
func sessionIn(e *codec.Event) screen.Session {
	session := screen.Session{Recorded: true}
	session.AddFolder(e.Detail["cwd"])
	if e.Name == string(capture.Main) {
		for line := range bytes.Lines(e.Payload) {
			session.AddLine(line)
		}
	}
	return session
}
