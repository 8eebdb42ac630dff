package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/avro"
)

// segment is an open container file.
type segment struct {
	place
	file         *os.File
	sizeBytes    int64
	marker       marker
	headerBytes  int64
	headerIntact bool
	log          string
	schema       string
	decoder      *avro.Decoder
}

func (a Archive) openSegment(p place, flag int) (*segment, error) {
	file, err := os.OpenFile(a.segmentPath(p), flag, 0)
	if err != nil {
		return nil, err
	}
	s := &segment{place: p, file: file}
	if err := s.readHeader(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file.Name(), err), file.Close())
	}
	return s, nil
}

func (s *segment) readHeader() (err error) {
	s.sizeBytes, err = s.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	start, err := s.read(0, maxHeaderBytes)
	if err != nil {
		return err
	}
	h, length, intact := parseHeader(start)
	s.marker = h.marker
	s.headerBytes = int64(length)
	s.headerIntact = intact
	s.log = h.metadata[keyLog]
	if intact && h.metadata[keyFormat] != formatVersion {
		return ErrVersion
	}
	if !intact {
		// The blocks are still good. The file's last bytes repeat the marker.
		h.metadata[keySchema] = avro.Schema()
		last, err := s.read(max(0, s.sizeBytes-markerBytes), markerBytes)
		if err != nil {
			return err
		}
		copy(s.marker[:], last)
		if at := bytes.Index(start, last); at >= 0 && (length == 0 || at < length) {
			s.headerBytes = int64(at + markerBytes)
		}
	}
	s.schema = h.metadata[keySchema]
	s.decoder, err = avro.NewDecoder(s.schema)
	return err
}

// read returns up to n bytes: fewer at the end of the segment. A page that the disk
// cannot read comes as zeros, so that it costs its block like any other damage.
func (s *segment) read(offset, n int64) ([]byte, error) { return s.readInto(nil, offset, n) }

func (s *segment) readInto(spare []byte, offset, n int64) ([]byte, error) {
	n = max(0, min(n, s.sizeBytes-offset))
	b := slices.Grow(spare[:0], int(n))[:n]
	got, err := readAround(s.file, b, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return b[:got], err
}

func readAround(file io.ReaderAt, b []byte, offset int64) (int, error) {
	const pageBytes = 4096
	got, err := file.ReadAt(b, offset)
	if !errors.Is(err, syscall.EIO) {
		return got, err
	}
	for got < len(b) {
		at := offset + int64(got)
		page := b[got:min(len(b), got+int(pageBytes-at%pageBytes))]
		n, err := file.ReadAt(page, at)
		if err != nil && !errors.Is(err, syscall.EIO) {
			return got + n, err
		}
		clear(page[n:])
		got += len(page)
	}
	return got, nil
}

// found is what lies at an offset where a block should start.
type found struct {
	events []codec.Event // none if the block is damaged or torn
	end    int64
	sum    int64
	exact  bool // the count and the marker are right too
}

// holds reports whether the block has the frames that its entry says.
func (f found) holds(e *entry) bool {
	return uint64(len(f.events)) == e.Count && f.events[0].Seq == e.First
}

func (s *segment) blockAt(offset int64, into *buffers) (found, error) {
	b, err := s.read(offset, 20)
	count, dataBytes, length, ok := blockLengths(b)
	bodyBytes := int64(length) + dataBytes
	if err != nil || !ok || offset+bodyBytes > s.sizeBytes {
		return found{}, err
	}
	b, err = s.readInto(into.stored, offset, bodyBytes+markerBytes)
	into.stored = b
	if err != nil || int64(len(b)) < bodyBytes {
		return found{}, err
	}
	f := found{end: offset + bodyBytes + markerBytes, sum: int64(xxhash.Sum64(b[:bodyBytes]))}
	f.events = into.decodeEvents(s.decoder, b[length:bodyBytes])
	f.exact = count == int64(len(f.events)) && bytes.Equal(b[bodyBytes:], s.marker[:])
	return f, nil
}

// afterMarker returns the offset that follows the next marker, or the segment's end.
func (s *segment) afterMarker(offset int64) (int64, error) {
	for ; offset < s.sizeBytes; offset += blockBytes {
		b, err := s.read(offset, blockBytes+markerBytes)
		if err != nil {
			return 0, err
		}
		if at := bytes.Index(b, s.marker[:]); at >= 0 {
			return offset + int64(at) + markerBytes, nil
		}
	}
	return s.sizeBytes, nil
}

// scan reads the blocks that follow those already known, and adds their entries.
func (s *segment) scan(entries []entry) ([]entry, error) {
	offset := s.headerBytes
	next := s.first
	if n := len(entries); n > 0 {
		offset = entries[n-1].End
		next = entries[n-1].last() + 1
	}
	for offset < s.sizeBytes && (s.until == 0 || next < s.until) {
		f, err := s.blockAt(offset, new(buffers))
		if err != nil {
			return nil, err
		}
		if len(f.events) == 0 || f.events[0].Seq < next {
			offset, err = s.afterMarker(offset)
			if err != nil {
				return nil, err
			}
			continue
		}
		e := entry{Offset: offset, End: f.end, Sum: f.sum, flawed: !f.exact}
		for i := range f.events {
			e.add(&f.events[i])
		}
		entries = append(entries, e)
		offset = f.end
		next = e.last() + 1
	}
	for len(entries) > 0 && s.until != 0 && entries[len(entries)-1].First >= s.until {
		entries = entries[:len(entries)-1]
	}
	return entries, nil
}
