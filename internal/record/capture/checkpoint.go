package capture

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/ring"
	"github.com/reel/reel/ring/durable"
)

const (
	checkpointVersion  = 1
	maxCheckpointBytes = 1 << 20
	// backupsSuffix names the list of a session's backups after its main transcript's checkpoint.
	backupsSuffix = ".backups"

	// A checkpoint keeps the last few frame boundaries, and an even spread of the
	// others, to find the beginning that a rewritten file still has.
	recentMarks = 8
	spreadMarks = 48
)

// checkpoint is how far one path has been captured.
type checkpoint struct {
	Version int `json:"version"`
	// Departures counts the transcripts that have moved away from this path, so
	// that a new file here gets an id of its own.
	Departures int              `json:"departures"`
	Transcript string           `json:"transcript"` // empty if none is here
	Lineage    string           `json:"lineage"`
	Generation int              `json:"generation"`
	Base       transcript.Point `json:"base"`
	Label      label            `json:"label"`
	Path       string           `json:"path"`
	Root       string           `json:"root"`

	// Marks are ends of complete frames. Capture goes on from the last.
	Marks []transcript.Point `json:"marks"`
	// Seen is the end of all that was recorded, provisional frames included.
	Seen transcript.Point `json:"seen"`
	// Announced is true once a frame has carried this generation and this path.
	Announced bool         `json:"announced"`
	Receipt   ring.Receipt `json:"receipt"`

	// Located is true once a frame has named the session's folder.
	Located bool `json:"located,omitempty"`
	// Orphaned is true for a subagent that is a session of its own, if the one that started it is forgotten.
	Orphaned bool `json:"orphaned,omitempty"`

	// Missing is true from when [Tidy] has found the file gone.
	Missing bool `json:"missing,omitempty"`

	// Outlives is the last expiry of its session before its frames were recorded.
	Outlives string  `json:"outlives,omitempty"`
	LeftOut  leftOut `json:"left_out,omitzero"`

	CapturedMicros int64 `json:"captured"`
	Stamp          stamp `json:"stamp"`
	// Finished is true if the file was read to its end at Stamp, and Hashed if
	// every byte was compared then, too.
	Finished bool `json:"finished"`
	Hashed   bool `json:"hashed"`
}

func (c *checkpoint) lastMark() transcript.Point {
	if len(c.Marks) == 0 {
		return transcript.Point{}
	}
	return c.Marks[len(c.Marks)-1]
}

func (c *checkpoint) addMark(p transcript.Point) {
	c.Marks = append(c.Marks, p)
	if len(c.Marks) < 2*(recentMarks+spreadMarks) {
		return
	}
	kept := c.Marks[:0]
	previous := int64(0)
	for i, mark := range c.Marks {
		if mark.Offset-previous > p.Offset/spreadMarks || i >= len(c.Marks)-recentMarks {
			kept = append(kept, mark)
			previous = mark.Offset
		}
	}
	c.Marks = kept
}

// checkpointFile is locked for as long as it is open. Its File is nil if the disk had no room for one.
type checkpointFile struct{ *os.File }

func keyOf(text string) string { return fmt.Sprintf("%016x", xxhash.Sum64String(text)) }

func (c *Capturer) openCached(name string, flag int) (*os.File, error) {
	dir := c.Writer.Spool.CheckpointDir()
	f, _, err := durable.OpenRegular(filepath.Join(dir, name), flag)
	if errors.Is(err, fs.ErrNotExist) && flag&os.O_CREATE != 0 {
		err = durable.MkdirAll(dir)
		if err == nil {
			f, _, err = durable.OpenRegular(filepath.Join(dir, name), flag)
		}
	}
	return f, err
}

// lockCheckpoint waits for its turn, until the deadline if there is one. Two
// captures of one path at once would record the same bytes twice.
func (c *Capturer) lockCheckpoint(key string, deadline time.Time) (checkpointFile, error) {
	f, err := c.openCached(key, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return checkpointFile{}, err
	}
	if err := durable.Lock(context.Background(), f, durable.Exclusive, deadline); err != nil {
		return checkpointFile{}, errors.Join(err, f.Close())
	}
	return checkpointFile{f}, nil
}

// load returns the zero checkpoint for a file that is new, torn or of another version.
func (f checkpointFile) load() (c checkpoint) {
	if !f.read(&c) || c.Version != checkpointVersion {
		return checkpoint{}
	}
	return c
}

func (f checkpointFile) save(c checkpoint) error {
	c.Version = checkpointVersion
	return f.write(c)
}

func (c checkpoint) line() ([]byte, error) {
	c.Version = checkpointVersion
	return checkedLine(c)
}

// read reports whether the file has a whole line of JSON.
func (f checkpointFile) read(into any) bool {
	if f.File == nil {
		return false
	}
	text, _ := io.ReadAll(io.NewSectionReader(f, 0, maxCheckpointBytes))
	sum, rest, _ := bytes.Cut(text, []byte(" "))
	body, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(sum) == strconv.FormatUint(xxhash.Sum64(body), 16) && json.Unmarshal(body, into) == nil
}

// write puts one line over the old one, with no sync: the receipt shows later
// whether the frames outlived a power cut, and losing the line costs only work.
func (f checkpointFile) write(value any) error {
	if f.File == nil {
		return syscall.ENOSPC
	}
	line, err := checkedLine(value)
	if err == nil {
		_, err = f.WriteAt(line, 0)
	}
	return err
}

func checkedLine(value any) ([]byte, error) {
	body, err := json.Marshal(value)
	return fmt.Appendf(nil, "%x %s\n", xxhash.Sum64(body), body), err
}
