package spool

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/ring/durable"
)

const (
	overflowMagic     = "REELOVF1"
	overflowSuffix    = ".frames"
	asideSuffix       = ".aside"
	recordHeaderBytes = 12
	freeFirstBytes    = 16 << 20
	maxFrameBytes     = codec.MaxPayloadBytes + 32*codec.MaxTextBytes
)

// ErrDamaged reports an overflow file that cannot be read to its end.
var ErrDamaged = errors.New("overflow file is damaged")

// ValidID reports whether id has the form of an overflow file's, and so is safe in a path.
func ValidID(id string) bool { return len(id) == 32 && strings.Trim(id, "0123456789abcdef") == "" }

// publishOverflow durably stores frames for the flusher. Ids sort by time.
func (s Spool) publishOverflow(frames [][]byte, limitBytes int64) (id string, err error) {
	sizeBytes := len(overflowMagic)
	for _, frame := range frames {
		sizeBytes += recordHeaderBytes + len(frame)
	}
	if err := durable.MkdirAll(s.OverflowDir()); err != nil {
		return "", err
	}
	if err := s.reserve(int64(sizeBytes), limitBytes); err != nil {
		return "", err
	}
	id = fmt.Sprintf("%016x%016x", uint64(time.Now().UnixNano()), rand.Uint64())
	return id, durable.Publish(s.path(overflowDir, id+overflowSuffix), func(f *os.File) error {
		w := bufio.NewWriterSize(f, 64<<10) // it keeps the first error for Flush
		_, _ = w.WriteString(overflowMagic)
		for _, frame := range frames {
			header := binary.LittleEndian.AppendUint32(w.AvailableBuffer(), uint32(len(frame)))
			_, _ = w.Write(binary.LittleEndian.AppendUint64(header, xxhash.Sum64(frame)))
			_, _ = w.Write(frame)
		}
		return w.Flush()
	})
}

func overflowID(entry os.DirEntry) (string, bool) {
	id, ok := strings.CutSuffix(entry.Name(), overflowSuffix)
	return id, ok && ValidID(id) && entry.Type().IsRegular()
}

// Overflows returns the ids of the overflow files that wait, oldest first.
func (s Spool) Overflows() (ids []string, err error) {
	entries, err := s.list(overflowDir)
	for _, entry := range entries {
		if id, ok := overflowID(entry); ok {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// ReadOverflow passes visit each good frame of an overflow file, with its number
// in the file. If any is not good, the error matches ErrDamaged.
func (s Spool) ReadOverflow(id string, visit func(n int, frame []byte) error) error {
	name := filepath.Join(overflowDir, id+overflowSuffix)
	f, info, err := s.openRegular(name)
	if err != nil {
		return err
	}
	defer f.Close()
	damaged := fmt.Errorf("%s: %w", s.path(name), ErrDamaged)
	left := info.Size()
	if left < int64(len(overflowMagic)) {
		return damaged
	}
	var buffer []byte
	input := bufio.NewReaderSize(f, 64<<10)
	read := func(n int64) (_ []byte, err error) {
		left -= n
		if left < 0 || n > maxFrameBytes {
			return nil, damaged
		}
		if n >= freeFirstBytes { // if this process wrote the frame, its copies are still there
			debug.FreeOSMemory()
		}
		buffer = slices.Grow(buffer[:0], int(n))[:n]
		_, err = io.ReadFull(input, buffer)
		return buffer, err
	}
	if magic, err := read(int64(len(overflowMagic))); err == nil && string(magic) > overflowMagic && string(magic) <= "REELOVF9" {
		return fmt.Errorf("%s has a newer format; upgrade Reel", s.path(name))
	} else if err != nil || string(magic) != overflowMagic {
		return cmp.Or(err, damaged)
	}
	var result error
	for n := 0; left > 0; n++ {
		header, err := read(recordHeaderBytes)
		if err != nil {
			return err
		}
		length := binary.LittleEndian.Uint32(header)
		sum := binary.LittleEndian.Uint64(header[4:])
		frame, err := read(int64(length))
		switch {
		case err != nil:
			return err
		case xxhash.Sum64(frame) == sum:
			if err := visit(n, frame); err != nil {
				return err
			}
		case result != nil: // a second failure means that the lengths are lost
			return damaged
		default:
			result = damaged
		}
	}
	return result
}

// RemoveOverflow deletes a file whose frames are durable in the log.
func (s Spool) RemoveOverflow(id string) error {
	return s.within(func(root *os.Root) error {
		defer root.Remove(fullName) //nolint:errcheck // mostly there is none
		return root.Remove(filepath.Join(overflowDir, id+overflowSuffix))
	})
}

// SetOverflowAside keeps a damaged file where it no longer counts as waiting.
func (s Spool) SetOverflowAside(id string) error {
	name := filepath.Join(overflowDir, id)
	return s.within(func(root *os.Root) error {
		return root.Rename(name+overflowSuffix, fmt.Sprintf("%s-%08x%s", name, rand.Uint32(), asideSuffix))
	})
}
