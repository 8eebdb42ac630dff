package archive

import (
	"encoding/binary"
	"os"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/avro"

	"github.com/reel/reel/codec"
)

const (
	// indexVersion salts every record, so an index of another version is simply rebuilt.
	indexVersion      = "REELIDX1"
	recordHeaderBytes = 12
)

// entry describes one block. In a summary file it describes a whole sealed
// segment, and End is the file's size.
type entry struct {
	Offset       int64   `avro:"offset"`
	End          int64   `avro:"end"`
	Sum          int64   `avro:"sum"`
	First        uint64  `avro:"first"`
	Count        uint64  `avro:"count"`
	LatestMicros int64   `avro:"latest"`
	Summary      Summary `avro:"summary"`

	flawed bool // a scan found a wrong count or marker
}

var entrySchema = sync.OnceValue(func() *avro.Schema { return avro.MustSchemaFor[entry]() })

func (e *entry) last() uint64 { return e.First + e.Count - 1 }

// hasSessionless reports whether any frame is of no session, or is not known to be of one.
func (e *entry) hasSessionless() bool {
	var frames int64
	for i := range e.Summary.Sessions {
		frames += e.Summary.Sessions[i].Frames
	}
	return uint64(frames) < e.Count
}

func (e *entry) add(event *codec.Event) {
	if e.Count == 0 {
		e.First = event.Seq
		e.LatestMicros = event.Time.UnixMicro()
	}
	e.Count++
	e.LatestMicros = max(e.LatestMicros, event.Time.UnixMicro())
	e.Summary.Add(event)
}

// extend makes e describe the frames of the next block too.
func (e *entry) extend(next *entry) {
	if e.Count == 0 {
		e.First = next.First
		e.LatestMicros = next.LatestMicros
	}
	e.Count += next.Count
	e.LatestMicros = max(e.LatestMicros, next.LatestMicros)
	e.Summary.Merge(next.Summary)
}

// summarize returns the entry for a whole segment.
func (s *segment) summarize(entries []entry) entry {
	whole := entry{End: s.sizeBytes, First: s.first}
	for i, e := range entries {
		if i == 0 || e.LatestMicros > whole.LatestMicros {
			whole.LatestMicros = e.LatestMicros
		}
		whole.Count = e.last() + 1 - s.first
		whole.Summary.Merge(e.Summary)
	}
	return whole
}

// recordSum ties a record to its segment and to its place in the file.
func (s *segment) recordSum(offset int, body []byte) uint64 {
	return xxhash.Sum64(body) ^ xxhash.Sum64(binary.LittleEndian.AppendUint64(append([]byte(indexVersion), s.marker[:]...), uint64(offset)))
}

// encodeIndex returns the records for entries, to be written at offset.
func (s *segment) encodeIndex(offset int, entries []entry) (records []byte, err error) {
	for i := range entries {
		start := len(records)
		records, err = entrySchema().AppendEncode(append(records, make([]byte, recordHeaderBytes)...), &entries[i])
		if err != nil {
			return nil, err
		}
		body := records[start+recordHeaderBytes:]
		binary.LittleEndian.PutUint32(records[start:], uint32(len(body)))
		binary.LittleEndian.PutUint64(records[start+4:], s.recordSum(offset+start, body))
	}
	return records, nil
}

// readIndex returns the good records at the start of a file. What it cannot read,
// for whatever cause, a scan of the segment supplies.
func (s *segment) readIndex(path string) (entries []entry) {
	b, _ := os.ReadFile(path)
	for offset := 0; len(b)-offset >= recordHeaderBytes; {
		end := offset + recordHeaderBytes + int(binary.LittleEndian.Uint32(b[offset:]))
		if end > len(b) || binary.LittleEndian.Uint64(b[offset+4:]) != s.recordSum(offset, b[offset+recordHeaderBytes:end]) {
			break
		}
		var e entry
		if _, err := entrySchema().Decode(b[offset+recordHeaderBytes:end], &e); err != nil {
			break
		}
		entries = append(entries, e)
		offset = end
	}
	return entries
}

// entries returns an entry for every block of s.
func (a Archive) entries(s *segment) ([]entry, error) {
	return s.scan(a.indexed(s))
}

// indexed returns the entries in the index of s, and brings its size up to them:
// a writer may have added blocks since it was opened.
func (a Archive) indexed(s *segment) []entry {
	entries := s.readIndex(a.indexPath(s.place, indexSuffix))
	if info, err := s.file.Stat(); err == nil {
		s.sizeBytes = info.Size()
	}
	return entries
}

// sealedSummary returns the entry for the whole of s, if a writer has sealed it.
func (a Archive) sealedSummary(s *segment) (entry, bool) {
	entries := s.readIndex(a.indexPath(s.place, summarySuffix))
	if len(entries) != 1 || entries[0].End != s.sizeBytes {
		return entry{}, false
	}
	return entries[0], true
}

// whole returns the entry for the whole of s, sealed or not.
func (a Archive) whole(s *segment) (entry, error) {
	if whole, sealed := a.sealedSummary(s); sealed {
		return whole, nil
	}
	entries, err := a.entries(s)
	return s.summarize(entries), err
}
