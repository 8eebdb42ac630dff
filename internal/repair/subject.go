package repair

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

// Finder opens transcripts along with their recorded copies.
type Finder struct {
	View *store.View
	// Spool is the home's own, which remembers whose each file was.
	Spool spool.Spool

	catalogs map[string]*session.Catalog // those of the last file, since a session's files come together
	// neighbours and lineages remember what has been read of the files that can point to each other.
	neighbours map[string]*neighbours
	lineages   map[string]transcript.Lineage
}

// Subject is an open transcript, and its earlier copies.
type Subject struct {
	finder   *Finder
	path     string
	content  io.ReaderAt
	recorded []io.ReaderAt
	session  string
	close    func()
}

// Open opens a transcript, which may be compressed.
func (f *Finder) Open(request capture.Request) (*Subject, error) {
	content, closeFile, err := OpenContent(request.Path)
	if err != nil {
		return nil, err
	}
	var scratch session.Scratch
	s := &Subject{finder: f, path: request.Path, content: content}
	s.close = func() {
		scratch.Close()
		closeFile()
	}
	if err := f.findCopies(s, request, &scratch); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// Compressed reports whether a file is read through zstd.
func Compressed(path string) bool { return strings.HasSuffix(path, ".jsonl"+agent.CompressedSuffix) }

// findCopies takes the files of that name, and the other main transcripts of the
// session, so that a copy under any name has its past. A damaged file may no longer say whose it is.
func (f *Finder) findCopies(s *Subject, request capture.Request, scratch *session.Scratch) error {
	c := capture.Capturer{Writer: &spool.Writer{Spool: f.Spool}, Decompress: func(*os.File) io.ReaderAt { return s.content }}
	byContent, byCheckpoint, err := c.Sessions(request)
	if err != nil {
		return err
	}
	name := strings.TrimSuffix(filepath.Base(request.Path), agent.CompressedSuffix)
	byName := regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`).FindString(name)
	s.session = cmp.Or(byName, byCheckpoint)
	known := f.catalogs
	f.catalogs = map[string]*session.Catalog{}
	var catalogs []*session.Catalog
	for _, sessionID := range []string{byName, byCheckpoint, byContent} {
		if sessionID == "" || f.catalogs[sessionID] != nil {
			continue
		}
		f.catalogs[sessionID] = known[sessionID]
		if known[sessionID] == nil {
			f.catalogs[sessionID], err = session.Scan(f.View, sessionID, time.Time{})
			if err != nil {
				return err
			}
		}
		catalogs = append(catalogs, f.catalogs[sessionID])
	}
	file := agent.Classify(request.Path)
	main := file.Role == transcript.MainFile
	s.recorded, err = scratch.Copies(catalogs, func(t *session.Transcript) bool {
		if id := agent.Classify(t.Path).ID; id != "" && file.ID != "" && id != file.ID {
			return false // another part of the session, with a header and ordinals of its own
		}
		return filepath.Base(t.Path) == name || main && t.Role == transcript.MainFile && t.Session == cmp.Or(s.session, byContent)
	})
	return err
}

// Close closes the file and its copies.
func (s *Subject) Close() { s.close() }

// Check returns the file's faults.
func (s *Subject) Check() ([]transcript.Fault, error) {
	faults, err := transcript.Check(whole(s.content), s.recorded...)
	if err != nil {
		return nil, s.named(err)
	}
	ofBases, err := s.finder.checkBases(s)
	return append(ofBases, s.finder.withoutAnsweredLater(s, faults)...), s.named(err)
}

// Repair writes the repaired transcript. Strip may have "thinking" and "advisor".
func (s *Subject) Repair(w io.Writer, strip []string) ([]transcript.Change, error) {
	if Compressed(s.path) { // a repair reads back and forth
		return nil, fmt.Errorf(`%s is compressed; run "zstd -d" on it, and repair the result`, s.path)
	}
	ofBases, err := s.finder.checkBases(s)
	if err != nil {
		return nil, s.named(err)
	}
	if len(ofBases) > 0 {
		return nil, s.named(fmt.Errorf("%w: %s. %s", transcript.ErrUnrepairable, ofBases[0].Cause, ofBases[0].Effect))
	}
	dependents, err := s.finder.dependentsOf(s)
	if err != nil {
		return nil, s.named(err)
	}
	changes, err := transcript.Repair(w, s.content, transcript.RepairOptions{
		Recorded:      s.recorded,
		Session:       s.session,
		StripThinking: slices.Contains(strip, "thinking"),
		StripAdvisor:  slices.Contains(strip, "advisor"),
		Dependents:    dependents,
	})
	if errors.Is(err, transcript.ErrUnrepairable) && len(s.recorded) > 0 {
		err = fmt.Errorf(`%w; "reel restore --resume --healthy" gives the session's last healthy point`, err)
	}
	return changes, s.named(err)
}

func (s *Subject) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

// RepairInPlace replaces the original, unless there is nothing to change. It first calls record, which must make
// the original safe. The backup's path is empty if the file was left as it was.
func (s *Subject) RepairInPlace(original *Original, strip []string, record func() error) (changes []transcript.Change, backup string, err error) {
	errSound := errors.New("nothing to change")
	backup, err = original.Replace(func(w io.Writer) (err error) {
		changes, err = s.Repair(w, strip)
		if err != nil || len(changes) == 0 {
			return cmp.Or(err, errSound)
		}
		if err := record(); err != nil {
			return fmt.Errorf("nothing was changed, since the original could not be recorded: %w", err)
		}
		return nil
	})
	if errors.Is(err, errSound) {
		return nil, "", nil
	}
	return changes, backup, err
}
