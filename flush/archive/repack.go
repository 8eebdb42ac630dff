package archive

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/reel/reel/codec/avro"
	"github.com/reel/reel/ring/durable"
)

// errUnfit ends the repacking of a segment that is damaged or gone, or that another process is changing.
var errUnfit = errors.New("segment cannot be repacked now")

// Repack joins the small and quickly compressed blocks of the segments into large ones, and compresses
// those harder. It stops soon after it has made limitBytes of such blocks, at about 4 MB a second, and returns how much it made.
//
// No event changes. Each new block is read back before its segment is replaced, and a crash leaves
// the old segment or the new. A damaged segment is left as it is. Readers and a writer may be at work
// meanwhile, but no writer of the first release, which takes no lock.
func (a Archive) Repack(ctx context.Context, limitBytes int64) (madeBytes int64, err error) {
	places, err := list(a.Dir, segmentSuffix)
	for _, p := range places {
		if madeBytes >= limitBytes {
			break
		}
		if _, err := os.Stat(a.indexPath(p, packedSuffix)); err == nil {
			continue
		}
		n, err := a.repackIfWorthIt(ctx, p, limitBytes-madeBytes)
		switch {
		case err == nil:
			madeBytes += n
		case !errors.Is(err, errUnfit):
			return madeBytes, err
		case n > 0: // the round's time has gone on what another process undid
			return madeBytes, nil
		}
	}
	return madeBytes, err
}

// repackIfWorthIt also counts what it made in vain.
func (a Archive) repackIfWorthIt(ctx context.Context, p place, limitBytes int64) (madeBytes int64, err error) {
	r := repacking{replacement: replacement{archive: a, header: newHeader(a.Log)}, limitBytes: limitBytes}
	r.part = Part{Name: p.name, Range: Range{First: p.first}}
	defer r.close()
	if err := r.open(ctx); err != nil {
		return 0, err
	}
	entries, err := a.wholeEntries(r.old)
	if err != nil {
		return 0, err
	}
	r.blocks = r.old.survey(entries)
	if !isWorthRepacking(r.blocks) {
		return 0, a.markPacked(r.old, entries)
	}
	for i := range entries { // damage must not show only after the slow part
		if _, err := r.old.soundBlock(&entries[i]); err != nil {
			return 0, err
		}
	}
	err = r.replaceOld(a.segmentPath(p), func(f *os.File) error { return r.writeSegment(ctx, f) })
	if err != nil {
		return r.madeBytes, err
	}
	return r.madeBytes, r.index()
}

// repacking is one segment on its way. Its slow part runs without the folder's lock, so as not to hold up the writer.
type repacking struct {
	replacement
	// folder has the lock that a writer takes, and turn the one that keeps other repackings out.
	folder, turn *os.File
	blocks       []surveyed
	limitBytes   int64
	madeBytes    int64
}

// open takes both locks, and opens the old segment. It creates no folder, since the store may be being deleted.
func (r *repacking) open(ctx context.Context) (err error) {
	defer func() {
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, durable.ErrLocked) {
			err = errUnfit
		}
	}()
	r.turn, err = os.Open(r.archive.IndexDir)
	if err != nil {
		return err
	}
	if err := durable.TryLock(r.turn, durable.Exclusive); err != nil {
		return err
	}
	if err := r.lockFolder(ctx); err != nil {
		return err
	}
	r.old, err = r.archive.open(r.part)
	return err
}

func (r *repacking) lockFolder(ctx context.Context) (err error) {
	r.folder, err = os.Open(r.archive.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return errUnfit
	}
	if err != nil {
		return err
	}
	return durable.Lock(ctx, r.folder, durable.Exclusive, time.Time{})
}

func (r *repacking) close() {
	if r.old != nil {
		r.old.file.Close()
	}
	for _, lock := range []*os.File{r.folder, r.turn} {
		if lock != nil {
			lock.Close()
		}
	}
}

// markPacked spares later rounds a look at a sealed segment.
func (a Archive) markPacked(s *segment, entries []entry) error {
	if s.until == 0 {
		return nil
	}
	// A repacking that was killed may have left the index void.
	if _, isIndexed := a.sealedSummary(s); !isIndexed {
		if err := a.writeIndexes(s, entries); err != nil {
			return err
		}
	}
	return os.WriteFile(a.indexPath(s.place, packedSuffix), nil, 0o600)
}

// wholeEntries returns the entries of a segment that lacks nothing, and has nothing else that is of use.
func (a Archive) wholeEntries(s *segment) ([]entry, error) {
	entries, err := a.entries(s)
	if err != nil {
		return nil, err
	}
	next := s.first
	end := s.headerBytes
	for _, e := range entries {
		if e.First != next || e.Offset != end || e.flawed {
			return nil, errUnfit
		}
		next = e.last() + 1
		end = e.End
	}
	// The next segment has whatever lies behind a tear.
	endsWell := end == s.sizeBytes || end < s.sizeBytes && next == s.until
	if !endsWell || len(entries) == 0 || !s.headerIntact || s.log != a.Log || s.schema != avro.Schema() {
		return nil, errUnfit
	}
	return entries, nil
}

// writeSegment lets go of the lock only once its file is there, so that a removal finds that among the unfinished ones.
func (r *repacking) writeSegment(ctx context.Context, file *os.File) error {
	r.folder.Close()
	r.folder = nil
	if err := r.begin(file); err != nil {
		return err
	}
	if err := r.joinBlocks(ctx); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := r.lockFolder(ctx); err != nil {
		return err
	}
	if stillThere(file) != nil || stillThere(r.old.file) != nil {
		return errUnfit
	}
	return r.copyNewBlocks()
}

// copyNewBlocks adds those that the writer has appended since the survey.
func (r *repacking) copyNewBlocks() error {
	now, err := r.archive.open(r.part)
	if err != nil {
		return err
	}
	r.old.file.Close()
	r.old = now
	entries, err := r.archive.wholeEntries(now)
	if err != nil {
		return err
	}
	if len(entries) < len(r.blocks) {
		return errUnfit
	}
	for i := len(r.blocks); i < len(entries); i++ {
		if err := r.copyBlock(&entries[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *repacking) copyBlock(e *entry) error {
	b, err := r.old.soundBlock(e)
	if err != nil {
		return err
	}
	return r.write([]block{b})
}

// soundBlock returns a block as it is stored, if that is as it was written.
func (s *segment) soundBlock(e *entry) (block, error) {
	stored, err := s.read(e.Offset, e.End-e.Offset)
	if err != nil {
		return block{}, err
	}
	if !s.asIndexed(e, stored) {
		return block{}, errUnfit
	}
	return storedBlock(stored, e), nil
}
