package capture

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxPathsBytes bounds the search to a session's newest files.
const maxPathsBytes = 256 << 10

// pathsName is the file that lists where a session's files of one role have been seen.
func pathsName(s *source, l label) string { return keyOf(l.Session+"\x00"+string(s.role)) + ".paths" }

func (c *Capturer) rememberPath(s *source, l label) error {
	f, err := c.openCached(pathsName(s, l), os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = f.WriteString(s.Path + "\x00")
	return errors.Join(err, f.Close())
}

// movedHere returns the checkpoint of the transcript that s was before it moved,
// if there is one: of the same session, gone from its old path, and with either
// all of its content or its name and its beginning. An inode number would prove
// nothing, since a deleted file's is soon given to another.
func (c *Capturer) movedHere(s *source, l label) (checkpoint, bool) {
	f, err := c.openCached(pathsName(s, l), os.O_RDONLY)
	if err != nil {
		return checkpoint{}, false
	}
	defer f.Close()
	end, _ := f.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(f, max(0, end-maxPathsBytes), maxPathsBytes))
	for path := range strings.SplitSeq(string(text), "\x00") {
		// Sidecars are many and small, and keep their names.
		if path == "" || path == s.Path || s.role != Main && !s.namedLike(path) {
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
	f, err := c.lockCheckpoint(path, syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil {
		return checkpoint{}, false
	}
	defer f.Close()
	old := f.load()
	if old.Transcript == "" || old.Label.Session != l.Session {
		return checkpoint{}, false
	}
	points := append(slices.Clip(old.Marks), old.Seen)
	kept, err := s.matching(Point{}, points, c.Deadline)
	if err != nil || kept < len(points) && (kept == 0 || !s.namedLike(path)) {
		return checkpoint{}, false
	}
	return old, f.save(checkpoint{Departures: old.Departures + 1}) == nil
}

func (s *source) namedLike(path string) bool {
	return filepath.Base(strings.TrimSuffix(path, CompressedSuffix)) == filepath.Base(s.name())
}
