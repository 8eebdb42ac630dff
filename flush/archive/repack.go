package archive

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/reel/reel/codec/avro"
	"github.com/reel/reel/ring/durable"
)

// errUnfit ends the repacking of a segment that is damaged, or that another process has changed meanwhile.
var errUnfit = errors.New("segment cannot be repacked now")

// Repack joins the small and quickly compressed blocks of the segments into large ones, and compresses
// those harder. It stops soon after it has made limitBytes of such blocks, at about 4 MB a second, and returns how much it made.
//
// No event changes. Each new block is read back before its segment is replaced, and a crash leaves
// the old segment or the new. Readers and a writer may be at work meanwhile. A damaged segment is left as it is.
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
		if err != nil && !errors.Is(err, errUnfit) {
			return madeBytes, err
		}
		madeBytes += n
	}
	return madeBytes, err
}

func (a Archive) repackIfWorthIt(ctx context.Context, p place, limitBytes int64) (madeBytes int64, err error) {
	if err := durable.MkdirAll(a.IndexDir); err != nil {
		return 0, err
	}
	turn, err := os.Open(a.IndexDir)
	if err != nil {
		return 0, err
	}
	defer turn.Close()
	err = durable.TryLock(turn, durable.Exclusive)
	if errors.Is(err, durable.ErrLocked) { // another process is at it
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	r := repacking{replacement: replacement{archive: a, header: newHeader(a.Log)}, limitBytes: limitBytes}
	r.part = Part{Name: p.name, Range: Range{First: p.first}}
	defer r.close()
	isWorthIt, err := r.survey(ctx)
	if err != nil || !isWorthIt {
		return 0, err
	}
	if err := durable.Replace(a.segmentPath(p), func(f *os.File) error { return r.fill(ctx, f) }); err != nil {
		return 0, err
	}
	return r.madeBytes, r.index()
}

// repacking is one segment on its way. Its slow part runs without the folder's lock, so as not to hold up the writer.
type repacking struct {
	replacement
	lock       *os.File
	blocks     []surveyed
	limitBytes int64
	madeBytes  int64
}

func (r *repacking) close() {
	r.unlock()
	if r.old != nil {
		r.old.file.Close()
	}
}

func (r *repacking) unlock() {
	r.lock.Close()
	r.lock = nil
}

// survey opens the old segment, and leaves the folder locked.
func (r *repacking) survey(ctx context.Context) (isWorthIt bool, err error) {
	a := r.archive
	r.lock, err = durable.LockDir(ctx, a.Dir)
	if err != nil {
		return false, err
	}
	r.old, err = a.open(r.part)
	if errors.Is(err, fs.ErrNotExist) {
		return false, errUnfit
	}
	if err != nil {
		return false, err
	}
	entries, err := a.wholeEntries(r.old)
	if err != nil {
		return false, err
	}
	r.blocks = r.old.survey(entries)
	if isWorthRepacking(r.blocks) {
		return true, nil
	}
	if r.old.until == 0 {
		return false, nil
	}
	// A repacking that was killed may have left the index void.
	if _, isIndexed := a.sealedSummary(r.old); !isIndexed {
		if err := a.writeIndexes(r.old, entries); err != nil {
			return false, err
		}
	}
	return false, os.WriteFile(a.indexPath(r.old.place, packedSuffix), nil, 0o600)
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

// fill lets go of the lock only once its file is there, so that a removal finds that among the unfinished ones.
func (r *repacking) fill(ctx context.Context, file *os.File) error {
	r.unlock()
	if err := r.begin(file); err != nil {
		return err
	}
	if err := r.joinBlocks(ctx); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	var err error
	r.lock, err = durable.LockDir(ctx, r.archive.Dir)
	if err != nil {
		return err
	}
	if stillThere(file) != nil || stillThere(r.old.file) != nil {
		return errUnfit
	}
	if err := r.copyNewBlocks(); err != nil {
		return err
	}
	return r.retireOld()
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
