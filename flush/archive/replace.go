package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/ring/durable"
)

// Edit says how a part is to be written again.
type Edit struct {
	// Within are the frames that Change is to see. It also sees all that cannot be read.
	Within Range
	// Only, unless it is nil, narrows that to the blocks which have one of these frames.
	Only []Range
	// Change may put another frame in the place of any in a run, under the same number.
	// Those that cannot be read come as Lost, and are stored as tombstones if they stay so.
	Change func(frames []flush.Frame) error
	// AsideDir, if set, is where the old file is kept. It must be on the same file system.
	AsideDir string
}

// Replace writes a part again, with the same numbers, and renames it over the old file.
// A crash leaves one or the other. Readers and a writer may be at work meanwhile.
func (a Archive) Replace(ctx context.Context, part Part, edit Edit) error {
	if part.Missing && part.Last-part.First >= MaxGapFrames {
		return &LostError{Path: a.Dir, First: part.First, Last: part.Last, cause: ErrMissing}
	}
	lock, err := durable.LockDir(ctx, a.Dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	r := replacement{archive: a, part: part, edit: edit, header: newHeader(a.Log)}
	p := place{name: part.Name, first: part.First}
	publish := durable.Publish
	if !part.Missing {
		r.old, err = a.open(part)
		if err != nil {
			return err
		}
		defer r.old.file.Close()
		publish = r.replaceOld
	}
	if err := publish(a.segmentPath(p), func(f *os.File) error { return r.fill(ctx, f) }); err != nil {
		return err
	}
	return r.index()
}

// HasSpareBytes reports whether a part's file has bytes that are of none of its blocks, such as a torn tail.
// Nothing reads those, and they may be of any frame near them.
func (a Archive) HasSpareBytes(part Part) (bool, error) {
	s, err := a.open(part)
	if err != nil {
		return false, err
	}
	defer s.file.Close()
	entries, err := a.entries(s)
	if err != nil || len(entries) == 0 {
		return true, err
	}
	return entries[len(entries)-1].End < s.sizeBytes, nil
}

// RemoveUnfinished deletes what a replacement that was killed has left.
func (a Archive) RemoveUnfinished(ctx context.Context) error {
	lock, err := durable.LockDir(ctx, a.Dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	return errors.Join(durable.RemoveUnfinished(a.Dir, 0), durable.SyncDir(a.Dir))
}

// replacement is one segment on its way.
type replacement struct {
	archive Archive
	part    Part
	edit    Edit
	old     *segment // nil if the part is missing
	header  header

	file    *os.File
	end     int64
	entries []entry
}

func (r *replacement) begin(file *os.File) error {
	n, err := file.Write(r.header.encode())
	r.file = file
	r.end = int64(n)
	return err
}

func (r *replacement) fill(ctx context.Context, file *os.File) error {
	err := r.begin(file)
	if err != nil {
		return err
	}
	var old []entry
	if r.old != nil {
		old, err = r.archive.entries(r.old)
		if err != nil {
			return err
		}
	}
	// The newest segment may have grown past the part since that was listed.
	next := r.part.First
	for i := range old {
		if err := errors.Join(ctx.Err(), r.addLost(next, old[i].First-1)); err != nil {
			return err
		}
		if err := r.addBlock(&old[i]); err != nil {
			return err
		}
		next = old[i].last() + 1
	}
	return r.addLost(next, r.part.Last)
}

func (r *replacement) addBlock(e *entry) error {
	stored, err := r.old.read(e.Offset, e.End-e.Offset)
	if err != nil {
		return err
	}
	untouched := e.last() < r.edit.Within.First || e.First > r.edit.Within.Last
	if r.edit.Only != nil {
		untouched = untouched || !slices.ContainsFunc(r.edit.Only, Range{First: e.First, Last: e.last()}.Overlaps)
	}
	if untouched && !e.flawed && r.old.asIndexed(e, stored) {
		return r.write([]block{storedBlock(stored, e)})
	}
	events, err := r.old.eventsOf(e, new(buffers))
	if errors.Is(err, ErrDamaged) {
		return r.addLost(e.First, e.last())
	}
	if err != nil {
		return err
	}
	frames, err := appendFrames(nil, new(codec.Encoder), events)
	if err != nil {
		return err
	}
	return r.addFrames(frames)
}

func (r *replacement) addLost(first, last uint64) error {
	for first <= last {
		frames := lostFrames(first, last)
		first += uint64(len(frames))
		if err := r.addFrames(frames); err != nil {
			return err
		}
	}
	return nil
}

func (r *replacement) addFrames(frames []flush.Frame) error {
	first := frames[0].Seq
	if err := r.edit.Change(frames); err != nil {
		return err
	}
	for i, f := range frames {
		if f.Seq != first+uint64(i) {
			return fmt.Errorf("%s: frame %d cannot take the place of %d", r.archive.Dir, f.Seq, first+uint64(i))
		}
	}
	blocks, err := encodeBlocks(frames)
	if err != nil {
		return err
	}
	return r.write(blocks)
}

func (r *replacement) write(blocks []block) error {
	if err := writeBlocks(r.file, r.end, r.header.marker, blocks); err != nil {
		return err
	}
	for _, b := range blocks {
		r.entries = append(r.entries, b.entry)
		r.end = b.entry.End
	}
	return nil
}

func (r *replacement) replaceOld(path string, fill func(*os.File) error) error {
	return durable.ReplaceWith(path, durable.ReplaceOptions{Ready: r.retireOld}, fill)
}

// retireOld does what must come just before the rename.
func (r *replacement) retireOld() error {
	// A flusher of a release that takes no lock may have appended.
	info, err := r.old.file.Stat()
	if err != nil {
		return err
	}
	if info.Size() != r.old.sizeBytes {
		return fmt.Errorf("%s grew while it was being replaced; try again", r.old.file.Name())
	}
	if r.edit.AsideDir == "" {
		return nil
	}
	if err := durable.MkdirAll(r.edit.AsideDir); err != nil {
		return err
	}
	aside := filepath.Join(r.edit.AsideDir, fmt.Sprintf("%s-%.4x%s", r.part.Name, r.header.marker, segmentSuffix))
	if err := os.Link(r.old.file.Name(), aside); err != nil {
		return err
	}
	return errors.Join(durable.SyncDir(r.edit.AsideDir), durable.SyncDir(filepath.Dir(r.edit.AsideDir)))
}

// index replaces the old index, which the new marker has made void.
func (r *replacement) index() error {
	a := r.archive
	if err := durable.MkdirAll(a.IndexDir); err != nil {
		return err
	}
	s := &segment{place: place{name: r.part.Name, first: r.part.First}, marker: r.header.marker, sizeBytes: r.end}
	if _, err := a.writeIndex(s, indexSuffix, 0, r.entries); err != nil {
		return err
	}
	if err := os.RemoveAll(a.indexPath(s.place, packedSuffix)); err != nil {
		return err
	}
	places, err := list(a.Dir, segmentSuffix)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(places, func(p place) bool { return p.name > s.name }) {
		_, err := a.writeIndex(s, summarySuffix, 0, []entry{s.summarize(r.entries)})
		return err
	}
	if err := os.Remove(a.indexPath(s.place, summarySuffix)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
