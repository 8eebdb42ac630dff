package ring

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/edsrzf/mmap-go"

	"github.com/reel/reel/ring/durable"
)

// maxRegrowBytes bounds what the header of a short file can make a repair allocate.
const maxRegrowBytes = 4 << 30

// Repair gives the ring at path a sound header, and keeps the file as it was at
// keep. The log keeps its id, and its frames their numbers. Frames that had been
// released may come back. If both copies of the identity are destroyed, one of the
// ids must be the log's, or there is nothing to tell its frames by.
//
// It returns how many good frames the ring then has.
func Repair(path, keep string, ids ...ID) (frames uint64, err error) {
	old, info, err := durable.OpenRegular(path, os.O_RDWR)
	if err != nil {
		return 0, err
	}
	defer old.Close()
	// A second repair would put its copy over a ring that is in use again.
	if err := lockForRepair(old); err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	if now, err := os.Lstat(path); err != nil || !os.SameFile(now, info) {
		return 0, fmt.Errorf("%s: %w", path, ErrReplaced)
	}
	r, err := Open(path, Options{MustExist: true})
	if err == nil {
		defer r.Close()
		return r.mendInPlace(old, keep)
	}
	if !errors.Is(err, ErrHeader) && !errors.Is(err, ErrTruncated) {
		return 0, err
	}
	// No writer can open the old file, so none adds to it meanwhile.
	mended := keep + ".new"
	if err := durable.Publish(mended, func(f *os.File) (err error) {
		frames, err = rebuild(f, old, candidates(old, info.Size(), ids))
		return err
	}); err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	if err := errors.Join(os.Link(path, keep), durable.SyncDir(filepath.Dir(keep))); err != nil {
		return 0, errors.Join(err, os.Remove(mended))
	}
	return frames, errors.Join(os.Rename(mended, path), durable.SyncDir(filepath.Dir(path)))
}

// mendInPlace rewrites the parts of the header that writers do not use, since they may be at work.
func (r *Ring) mendInPlace(file *os.File, keep string) (uint64, error) {
	if err := durable.Publish(keep, func(f *os.File) error {
		_, err := io.Copy(f, file)
		return err
	}); err != nil {
		return 0, err
	}
	if err := r.guarded(func() error {
		return r.locked(func() error {
			blank := r.identity.blankHeader()
			copy(r.mapping[:stateOffset], blank)
			copy(r.mapping[stateOffset+stateBytes:dataOffset], blank[stateOffset+stateBytes:])
			b, err := r.bounds()
			if err != nil {
				return err
			}
			r.state.mend(r.area.salt, b)
			return r.syncFile()
		})
	}); err != nil {
		return 0, err
	}
	good, _ := r.Verify() // damaged frames are not the header's
	return good, nil
}

// candidates returns the identity if either copy is intact, and otherwise one for each id.
func candidates(f *os.File, fileBytes int64, ids []ID) (identities []identity) {
	for _, offset := range []int64{0, spareOffset} {
		if i, err := readIdentity(io.NewSectionReader(f, offset, identityBytes), max(fileBytes, dataOffset+maxRegrowBytes)); err == nil {
			return []identity{i}
		}
	}
	for _, id := range ids {
		if size := fileBytes - dataOffset; size > 0 && size%blockBytes == 0 {
			identities = append(identities, identity{id: id, sizeBytes: uint64(size)})
		}
	}
	return identities
}

// rebuild makes f a copy of old, with a header worked out from its frames.
func rebuild(f, old *os.File, identities []identity) (frames uint64, err error) {
	if len(identities) == 0 {
		return 0, errNothingLeft
	}
	fileBytes := int64(dataOffset + identities[0].sizeBytes)
	if err := allocate(f, fileBytes); err != nil {
		return 0, err
	}
	if _, err := io.Copy(f, io.NewSectionReader(old, 0, fileBytes)); err != nil {
		return 0, err
	}
	image, err := mmap.Map(f, mmap.RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, image.Flush(), image.Unmap()) }()
	for _, i := range identities {
		a, s := area{bytes: image[dataOffset:], salt: i.salt()}, stateAt(image)
		found := a.findFrames()
		head, tail, epoch, ok := boundsOf(found, s, a)
		if !ok {
			continue
		}
		header := i.blankHeader()
		if _, err := (&Ring{state: s, area: a}).bounds(); err == nil && s.sound(a.salt) {
			// Only the identity or the length was harmed, and Open can still recover from a power cut.
			copy(header[stateOffset:], image[stateOffset:][:stateBytes])
		} else {
			stateAt(header).restart(a.salt, head, tail, epoch)
		}
		copy(image, header)
		for _, frame := range found {
			if frame.offset >= head.offset && frame.offset < tail.offset {
				frames++
			}
		}
		return frames, nil
	}
	return 0, errNothingLeft
}

// restart fills a blank state for frames that are all on disk.
func (s *state) restart(salt uint64, head, tail position, lastEpoch uint32) {
	s.head.store(salt, head)
	s.floor.store(salt, head)
	s.synced.store(salt, tail)
	s.tail.store(salt, tail)
	s.bootEpoch.Store(s.epoch.Add(lastEpoch + bootEpochStep))
	s.boots.Store(rand.Uint32()) // so that no earlier receipt is honored
	s.bootID.Store(bootID())
}

// sound checks what can be checked of the state beyond the bounds.
func (s *state) sound(salt uint64) bool {
	floor, intact := s.floor.load(salt)
	return intact && floor.offset <= s.tail.offset() && s.overwrites.Load() <= 1 &&
		s.anchor.Load() <= s.synced.offset() && int32(s.bootEpoch.Load()-s.epoch.Load()) <= 0
}

// mend makes the state sound, erring on the safe side. It needs the append lock.
func (s *state) mend(salt uint64, b bounds) {
	s.floor.store(salt, b.head)
	s.overwrites.Store(min(s.overwrites.Load(), 1))
	s.anchor.Store(0)
	if int32(s.bootEpoch.Load()-s.epoch.Load()) > 0 {
		s.epoch.Store(s.bootEpoch.Load())
	}
}

var errNothingLeft = errors.New("nothing in the file can be salvaged; move it aside to start a new ring")

type foundFrame struct {
	frameHeader
	offset uint64
}

// findFrames returns every good frame, in order. A frame's offset is not stored,
// but its tag can be unwound to give it, and it must agree with where the frame lies.
func (a area) findFrames() (found []foundFrame) {
	var b [frameHeaderBytes]byte
	var payload []byte
	for at := uint64(0); at < a.size(); at += 8 {
		a.read(at, b[:])
		offset := binary.LittleEndian.Uint64(b[24:])
		for _, word := range [...]int{16, 8, 0} {
			offset = unmix(offset) ^ binary.LittleEndian.Uint64(b[word:])
		}
		offset = unmix(offset) ^ a.salt
		if offset%a.size() != at || offset >= 1<<62 {
			continue
		}
		h, ok := a.headerAt(offset, position{offset: offset + a.size(), seq: 1 << 62})
		if !ok {
			continue
		}
		payload = a.copyOut(payload, offset+frameHeaderBytes, h.payloadBytes())
		if xxhash.Sum64(payload) == h.sum {
			found, at = append(found, foundFrame{frameHeader: h, offset: offset}), at+frameBytes(h.payloadBytes())-8
		}
	}
	slices.SortFunc(found, func(a, b foundFrame) int { return cmp.Compare(a.offset, b.offset) })
	return found
}

// unmix returns h^x, given mix(h, x).
func unmix(m uint64) uint64 {
	const inverse = 0x887493432BADB37 // of mix's multiplier, modulo 2^64
	return (m ^ m>>32) * inverse
}

// boundsOf trusts the marks that are intact, and takes the others from the frames.
func boundsOf(found []foundFrame, s *state, a area) (head, tail position, epoch uint32, ok bool) {
	var last foundFrame
	synced, trusted := s.synced.load(a.salt)
	for i, f := range found {
		if trusted && f.offset >= synced.offset && int32(f.epoch-s.bootEpoch.Load()) < 0 {
			continue // an earlier boot cut it off
		}
		// What a dead writer left past the tail has an earlier epoch, or ends no batch.
		if i > 0 && (int32(f.epoch-last.epoch) < 0 || f.seq <= last.seq) {
			continue
		}
		last = f
		if !f.more() {
			tail = f.after(position{offset: f.offset})
		}
	}
	if marked, intact := s.tail.load(a.salt); intact {
		tail = marked
	}
	head, ok = s.head.load(a.salt)
	if !ok || tail.offset-head.offset > a.size() || head.seq > tail.seq {
		head = tail
		if i := slices.IndexFunc(found, func(f foundFrame) bool { return tail.offset-f.offset <= a.size() }); i >= 0 {
			head = position{offset: found[i].offset, seq: found[i].seq}
		}
	}
	return head, tail, last.epoch, tail.seq > 0
}
