package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/ring/durable"
)

// A segment is sealed at either limit. The second keeps its index short when
// events come a few at a time.
const (
	maxSegmentBytes  = 64 << 20
	maxSegmentBlocks = 8192
)

// Writer is the sink that appends to an archive.
type Writer struct {
	archive    Archive
	limitBytes int64
	last       uint64
	ready      bool     // false when the files must be read again before writing
	growing    *segment // nil if the next write starts a segment
	entries    []entry
	indexBytes int
	encoder    blockEncoder
}

// NewWriter returns a writer, which reads the archive's state on first use.
// Released is the last frame that the source can no longer supply, or 0: if the
// archive lacks frames up to there, they stay missing and it goes on after them.
func (a Archive) NewWriter(released uint64) *Writer {
	return &Writer{archive: a, limitBytes: maxSegmentBytes, last: max(released, max(a.First, 1)-1)}
}

// Position returns the last frame archived.
func (w *Writer) Position(ctx context.Context) (uint64, error) {
	if w.ready {
		return w.last, nil
	}
	lock, err := durable.LockDir(ctx, w.archive.Dir)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	return w.position()
}

// position needs the folder's lock, which keeps a segment from being replaced while it grows.
func (w *Writer) position() (uint64, error) {
	replaced := w.growing != nil && stillThere(w.growing.file) != nil
	if !w.ready || replaced {
		if err := errors.Join(w.Close(), w.resume()); err != nil {
			return 0, err
		}
		w.ready = true
	}
	return w.last, nil
}

// Prepare begins to compress a frame of the next Write. With Discard, it makes the writer a [flush.Preparer].
func (w *Writer) Prepare(f flush.Frame) { w.encoder.add(f) }

// Discard drops what was prepared and has not been written.
func (w *Writer) Discard() { w.encoder.reset() }

// Write appends the frames as events, and syncs them.
func (w *Writer) Write(ctx context.Context, frames []flush.Frame) error {
	lock, err := durable.LockDir(ctx, w.archive.Dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	last, err := w.position()
	if err != nil {
		return err
	}
	frames, err = flush.After(last, frames)
	if err != nil {
		return fmt.Errorf("%s: %w", w.archive.Dir, err)
	}
	if len(frames) == 0 {
		return nil
	}
	blocks, err := w.encoder.encode(frames)
	if err != nil {
		return err
	}
	if w.growing != nil && (w.growing.sizeBytes >= w.limitBytes || len(w.entries) >= maxSegmentBlocks) {
		err = w.seal()
	}
	if err == nil && w.growing == nil {
		err = w.start(blocks)
	} else if err == nil {
		err = w.extend(blocks)
	}
	if err == nil {
		w.last = frames[len(frames)-1].Seq
	}
	w.ready = err == nil
	return err
}

// Close closes the newest segment. A later writer appends to it.
func (w *Writer) Close() error {
	s := w.growing
	w.growing = nil
	w.entries = nil
	w.indexBytes = 0
	w.ready = false
	if s == nil {
		return nil
	}
	return s.file.Close()
}

// writeBlocks puts blocks at offset and fills in where each one lies.
func writeBlocks(file *os.File, offset int64, m marker, blocks []block) error {
	for i := range blocks {
		b := &blocks[i]
		if err := b.writeTo(io.NewOffsetWriter(file, offset), m); err != nil {
			return err
		}
		b.entry.Offset = offset
		b.entry.End = offset + b.sizeBytes()
		offset = b.entry.End
	}
	return nil
}

// start publishes a segment whole, so that none is ever without its header.
func (w *Writer) start(blocks []block) error {
	h := newHeader(w.archive.Log)
	for attempt := 0; ; attempt++ {
		p := newPlace(w.last+1, attempt)
		err := durable.Publish(w.archive.segmentPath(p), func(f *os.File) error {
			n, err := f.Write(h.encode())
			if err != nil {
				return err
			}
			return writeBlocks(f, int64(n), h.marker, blocks)
		})
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err == nil {
			w.growing, err = w.archive.openSegment(p, os.O_RDWR)
		}
		if err != nil {
			return err
		}
		return w.record(blocks)
	}
}

func (w *Writer) extend(blocks []block) error {
	s := w.growing
	if err := writeBlocks(s.file, s.sizeBytes, s.marker, blocks); err != nil {
		return err
	}
	if err := s.file.Sync(); err != nil {
		return err
	}
	// Frames written to a deleted file would be released and gone.
	if err := stillThere(s.file); err != nil {
		return err
	}
	return w.record(blocks)
}

func stillThere(file *os.File) error {
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	now, err := os.Stat(file.Name())
	if err == nil && !os.SameFile(opened, now) {
		return fmt.Errorf("%s was replaced while open", file.Name())
	}
	return err
}

// record indexes blocks that are durable.
func (w *Writer) record(blocks []block) error {
	known := len(w.entries)
	for _, b := range blocks {
		b.entry.Summary.places = nil
		w.entries = append(w.entries, b.entry)
		w.growing.sizeBytes = b.entry.End
	}
	return w.appendIndex(w.entries[known:])
}

func (w *Writer) appendIndex(entries []entry) error {
	n, err := w.archive.writeIndex(w.growing, indexSuffix, w.indexBytes, entries)
	w.indexBytes += n
	return err
}

// writeIndex makes entries the records from offset on. It needs no sync, since a
// record that did not reach the disk is found again by a scan.
func (a Archive) writeIndex(s *segment, suffix string, offset int, entries []entry) (int, error) {
	if len(entries) == 0 { // the old index of a destroyed segment still says whose frames it had
		return 0, nil
	}
	records, err := s.encodeIndex(offset, entries)
	if err != nil {
		return 0, err
	}
	file, err := os.OpenFile(a.indexPath(s.place, suffix), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := file.WriteAt(records, int64(offset))
	if err == nil && offset == 0 {
		err = file.Truncate(int64(n))
	}
	return n, errors.Join(err, file.Close())
}

func (w *Writer) seal() error {
	_, err := w.archive.writeIndex(w.growing, summarySuffix, 0, []entry{w.growing.summarize(w.entries)})
	return errors.Join(err, w.Close())
}
