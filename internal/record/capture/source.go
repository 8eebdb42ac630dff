package capture

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/ring/durable"
)

const (
	// hashBufferBytes is small, since each page that a hook touches costs it more than a read does.
	hashBufferBytes = 32 << 10
	// pieceBytes is the frame size of a file that is not made of records.
	pieceBytes = 1 << 20
)

// stamp is what the file system says of a file. While it is the same, so is the content.
type stamp struct {
	Device    uint64 `json:"device"`
	Inode     uint64 `json:"inode"`
	SizeBytes int64  `json:"size"`
	Modified  int64  `json:"modified"`
	Changed   int64  `json:"changed"`
}

func stampOf(stat *unix.Stat_t) stamp {
	return stamp{
		Device: uint64(stat.Dev), Inode: stat.Ino, //nolint:unconvert // Dev is narrower on macOS
		SizeBytes: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(),
	}
}

func (s stamp) sameFile(other stamp) bool { return s.Device == other.Device && s.Inode == other.Inode }

// open keeps within the root, even if a folder below it has just been swapped for a link.
func (r Request) open() (*os.File, error) {
	root, err := os.OpenRoot(cmp.Or(r.Root, filepath.Dir(r.Path)))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name, err := filepath.Rel(root.Name(), r.Path)
	if err != nil {
		return nil, err
	}
	f, _, err := durable.OpenRegularIn(root, name)
	return f, err
}

// isReplaced reports whether the path now has another file than the one that was opened.
func (r Request) isReplaced(opened *os.File) bool {
	var then, now unix.Stat_t
	return unix.Fstat(int(opened.Fd()), &then) == nil && unix.Lstat(r.Path, &now) == nil && !stampOf(&then).sameFile(stampOf(&now))
}

// source is an open transcript, read as far as it went when it was opened.
type source struct {
	Request
	file    agent.File
	stamp   stamp
	mode    fs.FileMode
	opened  time.Time
	content io.ReaderAt
	size    int64
}

func (c *Capturer) newSource(file *os.File, request Request) (*source, error) {
	s := &source{Request: request, file: agent.Classify(request.Path), opened: time.Now(), content: file}
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return nil, &os.PathError{Op: "stat", Path: request.Path, Err: err}
	}
	s.stamp = stampOf(&stat)
	s.mode = fs.FileMode(stat.Mode).Perm()
	s.size = stat.Size
	if s.file.Compressed {
		if c.Decompress == nil {
			return nil, &os.PathError{Op: "decompress", Path: request.Path, Err: errors.ErrUnsupported}
		}
		s.content = c.Decompress(file)
		s.size = math.MaxInt64
	}
	return s, nil
}

// name is the path that a restore goes by.
func (s *source) name() string {
	if s.file.Compressed {
		return strings.TrimSuffix(s.Path, agent.CompressedSuffix)
	}
	return s.Path
}

func (s *source) from(offset int64) io.Reader {
	return io.NewSectionReader(s.content, offset, max(0, s.size-offset))
}

// matching returns how many of the points, which follow start in order, the file still has.
func (s *source) matching(start transcript.Point, points []transcript.Point, deadline time.Time) (int, error) {
	input := s.from(start.Offset)
	buffer := make([]byte, min(hashBufferBytes, points[len(points)-1].Offset-start.Offset))
	for i, want := range points {
		for start.Offset < want.Offset {
			n, err := io.ReadFull(input, buffer[:min(int64(len(buffer)), want.Offset-start.Offset)])
			start = start.After(buffer[:n])
			switch {
			case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
				return i, nil
			case err != nil:
				return i, err
			case expired(deadline):
				return i, os.ErrDeadlineExceeded
			}
		}
		if start != want {
			return i, nil
		}
	}
	return len(points), nil
}

func expired(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

// frames returns a function that gives the frames from offset on, and then io.EOF.
func (s *source) frames(offset int64) func() (transcript.Frame, error) {
	input := s.from(offset)
	if s.file.Role != transcript.SidecarFile && !transcript.IsDocument(s.Path) {
		return transcript.NewCutter(input).Next
	}
	buffer := make([]byte, max(1, min(pieceBytes, s.size-offset)))
	return func() (transcript.Frame, error) {
		n, err := io.ReadFull(input, buffer)
		if n > 0 {
			err = nil
		}
		return transcript.Frame{Bytes: buffer[:n], Ending: transcript.Whole}, err
	}
}
