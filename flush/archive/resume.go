package archive

import (
	"errors"
	"fmt"
	"os"

	"github.com/reel/reel/ring/durable"
)

// resume finds where the archive ends, and rebuilds whatever index is missing.
func (w *Writer) resume() error {
	a := w.archive
	if err := errors.Join(durable.RemoveUnfinished(a.Dir, 0), durable.MkdirAll(a.IndexDir)); err != nil {
		return err
	}
	places, err := list(a.Dir, segmentSuffix)
	if err != nil || len(places) == 0 {
		return err
	}
	for _, p := range places[:len(places)-1] {
		if err := a.ensureIndex(p); err != nil {
			return err
		}
	}
	// The last writer may have died before the newest segment's name was durable.
	if err := durable.SyncDir(a.Dir); err != nil {
		return err
	}
	w.growing, err = a.openSegment(places[len(places)-1], os.O_RDWR)
	if err != nil {
		return err
	}
	if log := w.growing.log; w.growing.headerIntact && log != a.Log {
		return fmt.Errorf("%s holds log %q, and not %q; give each log a folder of its own", a.Dir, log, a.Log)
	}
	return w.adoptNewest()
}

func (a Archive) ensureIndex(p place) error {
	_, noIndex := os.Stat(a.indexPath(p, indexSuffix))
	if summary, err := os.Stat(a.indexPath(p, summarySuffix)); err == nil && summary.Size() > 0 && noIndex == nil {
		return nil
	}
	s, err := a.openSegment(p, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer s.file.Close()
	entries, err := a.entries(s)
	if err != nil {
		return err
	}
	return a.writeIndexes(s, entries)
}

// writeIndexes gives a sealed segment its index and its summary.
func (a Archive) writeIndexes(s *segment, entries []entry) error {
	if _, err := a.writeIndex(s, indexSuffix, 0, entries); err != nil {
		return err
	}
	_, err := a.writeIndex(s, summarySuffix, 0, []entry{s.summarize(entries)})
	return err
}

// adoptNewest takes over the blocks of the newest segment, and seals it unless
// they end exactly where the file does.
func (w *Writer) adoptNewest() error {
	s := w.growing
	indexed := w.archive.indexed(s)
	entries, err := s.scan(indexed)
	if err != nil {
		return err
	}
	next := s.first
	end := s.headerBytes
	clean := s.headerIntact
	for i, e := range entries {
		whole := e.End <= s.sizeBytes
		// What the source can still supply is taken only from an unbroken run.
		if e.First > w.last && (e.First > max(next, w.last+1) || e.Offset != end || e.End-markerBytes > s.sizeBytes) {
			break
		}
		if i >= len(indexed) && e.last() > w.last {
			if err := s.rewrite(e); err != nil {
				return err
			}
		}
		clean = clean && whole && !e.flawed && e.Offset == end
		w.entries = append(w.entries, e)
		next = e.last() + 1
		end = e.End
	}
	if len(w.entries) > len(indexed) {
		if err := s.file.Sync(); err != nil {
			return err
		}
	}
	if err := w.appendIndex(w.entries); err != nil {
		return err
	}
	w.last = max(w.last, next-1)
	if clean && end == s.sizeBytes && next == w.last+1 {
		return nil
	}
	return w.seal()
}

// rewrite writes a block's bytes over themselves. After a failed sync, Linux
// shows them as if they were on disk, and only a new write makes it try again.
func (s *segment) rewrite(e entry) error {
	b, err := s.read(e.Offset, e.End-e.Offset)
	if err == nil {
		_, err = s.file.WriteAt(b, e.Offset)
	}
	return err
}
