package capture

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/agent"
)

// movedHere returns the checkpoint of the transcript that s was before it moved,
// if there is one: of the same session, gone from its old path, and with either
// all of its content or its name and its beginning. An inode number would prove
// nothing, since a deleted file's is soon given to another.
func (c *Capturer) movedHere(s *source, l label) (checkpoint, bool) {
	keys := pathKeys(s.Path, l.Session)
	for _, path := range slices.Concat(c.readPaths(keys[0]), c.readPaths(keys[1])) {
		// Sidecars are many and small, and keep their names.
		if path == "" || path == s.Path || s.file.Role != transcript.MainFile && !s.namedLike(path) {
			continue
		}
		if old, ok := c.takeIfMoved(path, s, l); ok {
			return old, true
		}
	}
	return checkpoint{}, false
}

func (c *Capturer) takeIfMoved(path string, s *source, l label) (checkpoint, bool) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) {
		return checkpoint{}, false
	}
	f, err := c.lockCheckpoint(keyOf(path), time.Now())
	if err != nil {
		return checkpoint{}, false
	}
	defer f.Close()
	old := f.load()
	if old.Transcript == "" || old.Label.Session != l.Session && old.Label.Named && l.Named {
		return checkpoint{}, false
	}
	points := append(slices.Clip(old.Marks), old.Seen)
	kept, err := s.matching(transcript.Point{}, points, c.Deadline)
	// A file that is cut short of naming its session has no beginning to compare.
	alike := s.namedLike(path) && (kept > 0 || !l.Named && s.size < points[0].Offset || old.Label.Session == l.Session && len(old.Marks) == 0)
	if err != nil || kept < len(points) && !alike {
		return checkpoint{}, false
	}
	return old, f.save(checkpoint{Departures: old.Departures + 1}) == nil
}

func (s *source) namedLike(path string) bool {
	return filepath.Base(strings.TrimSuffix(path, agent.CompressedSuffix)) == filepath.Base(s.name())
}
