package spool

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/ring/durable"
)

// ErrSettings is the cause of dropping an event that the settings may exclude, and cannot say.
var ErrSettings = errors.New("the settings have a mistake")

// NoteDropped counts an event that could not be kept, for a writer that cannot say so itself.
func (s Spool) NoteDropped(cause error) error {
	reason := "failed"
	switch {
	case errors.Is(cause, codec.ErrTooLarge):
		reason = "too-large"
	case errors.Is(cause, ErrSettings):
		reason = "bad-settings"
	case errors.Is(cause, ErrOverflowLimit):
		reason = "overflow-limit"
	case errors.Is(cause, syscall.ENOSPC), errors.Is(cause, syscall.EDQUOT):
		reason = "disk-full"
	case errors.Is(cause, os.ErrDeadlineExceeded):
		reason = "timed-out"
	}
	if err := os.MkdirAll(s.DroppedDir(), 0o700); err != nil {
		return err
	}
	if tally, _, err := durable.OpenRegular(s.path(droppedDir, reason), os.O_WRONLY|os.O_CREATE|os.O_APPEND); err == nil {
		defer tally.Close()
		if _, err := tally.WriteString("."); err == nil {
			return nil
		}
	}
	// A full disk can mostly still take an empty file.
	return os.WriteFile(s.path(droppedDir, fmt.Sprintf("%s.%d", reason, time.Now().UnixNano())), nil, 0o600)
}

func uncapturedName(path string) string {
	return filepath.Join(uncapturedDir, strconv.FormatUint(xxhash.Sum64String(path), 16))
}

// NoteUncaptured records that a transcript has bytes that are not in the spool.
func (s Spool) NoteUncaptured(path string, cause error) error {
	if err := os.MkdirAll(s.path(uncapturedDir), 0o700); err != nil {
		return err
	}
	if errors.Is(cause, os.ErrDeadlineExceeded) {
		cause = fmt.Errorf("%s: the hook ran out of time", path)
	}
	return os.WriteFile(s.path(uncapturedName(path)), []byte(cause.Error()), 0o600)
}

// IsUncaptured reports whether a transcript has such a note.
func (s Spool) IsUncaptured(path string) bool {
	_, err := os.Lstat(s.path(uncapturedName(path)))
	return err == nil
}

// ClearUncaptured withdraws the note for a transcript, if there is one.
func (s Spool) ClearUncaptured(path string) { _ = syscall.Unlink(s.path(uncapturedName(path))) }

// UncapturedDir returns the folder of notes that Backlog.Uncaptured counts.
func (s Spool) UncapturedDir() string { return s.path(uncapturedDir) }

// Backlog is what a spool holds outside its ring.
type Backlog struct {
	OverflowFiles int
	OverflowBytes int64
	// SetAside has the paths of torn tails, of rings that were moved aside, and of overflow files that cannot be read.
	SetAside []string
	// Dropped counts, by cause, the events that could not be kept.
	Dropped map[string]int
	// Uncaptured counts the transcripts that a hook could not finish, and UncapturedCause is one's.
	Uncaptured      int
	UncapturedCause string
}

// MayHoldFrames reports whether a file that is set aside may have frames that were acknowledged and are in no log.
func MayHoldFrames(path string) bool {
	name := filepath.Base(path)
	return !strings.HasPrefix(name, "ring.torn-") && !strings.HasPrefix(name, RecoveredPrefix)
}

// ClearLosses withdraws the notes of dropped events and unfinished transcripts.
func (s Spool) ClearLosses() error {
	for _, dir := range []string{droppedDir, uncapturedDir} {
		notes, err := s.list(dir)
		if err != nil {
			return err
		}
		for _, note := range notes {
			if err := s.within(func(root *os.Root) error { return root.RemoveAll(filepath.Join(dir, note.Name())) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// DroppedDir returns the folder of notes that Backlog.Dropped counts.
func (s Spool) DroppedDir() string { return s.path(droppedDir) }

// Backlog looks through the spool's folders.
func (s Spool) Backlog() (Backlog, error) {
	b := Backlog{Dropped: map[string]int{}}
	overflow, overflowErr := s.list(overflowDir)
	for _, entry := range overflow {
		if _, waiting := overflowID(entry); waiting {
			if info, err := entry.Info(); err == nil {
				b.OverflowFiles++
				b.OverflowBytes += info.Size()
			}
		} else if !strings.HasPrefix(entry.Name(), durable.TempPrefix) {
			b.SetAside = append(b.SetAside, s.path(overflowDir, entry.Name()))
		}
	}
	top, topErr := s.list(".")
	for _, entry := range top {
		if name := entry.Name(); strings.HasPrefix(name, "ring") && name != "ring" && !strings.HasSuffix(name, ".cursor") {
			b.SetAside = append(b.SetAside, s.path(entry.Name()))
		}
	}
	dropped, droppedErr := s.list(droppedDir)
	for _, entry := range dropped {
		if reason, _, single := strings.Cut(entry.Name(), "."); single {
			b.Dropped[reason]++
		} else if info, err := entry.Info(); err == nil && info.Size() > 0 {
			b.Dropped[reason] += int(info.Size())
		}
	}
	uncaptured, uncapturedErr := s.list(uncapturedDir)
	b.Uncaptured = len(uncaptured)
	if b.Uncaptured > 0 {
		b.UncapturedCause, _ = s.readNote(filepath.Join(uncapturedDir, uncaptured[0].Name()))
	}
	slices.Sort(b.SetAside)
	return b, errors.Join(overflowErr, topErr, droppedErr, uncapturedErr)
}
