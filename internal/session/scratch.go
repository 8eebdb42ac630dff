package session

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
)

// Scratch holds restored bytes for random access, in a temporary file that has no
// name. Its zero value is ready for use.
type Scratch struct{ file *os.File }

// Add writes a plan, and returns its bytes.
func (s *Scratch) Add(c *Catalog, plan Plan) (*io.SectionReader, error) {
	if s.file == nil {
		file, err := os.CreateTemp("", "reel-")
		if err != nil {
			return nil, err
		}
		s.file = file
		if os.Remove(file.Name()) != nil {
			return nil, errors.New("cannot remove " + file.Name())
		}
	}
	start, err := s.file.Seek(0, io.SeekEnd)
	if err == nil {
		err = c.WriteTo(s.file, plan)
	}
	return io.NewSectionReader(s.file, start, plan.SizeBytes()), err
}

// Copies returns all that is recorded of the transcripts, the oldest first. What a
// generation shares with the one before is given once.
func (s *Scratch) Copies(catalogs []*Catalog, wanted func(*Transcript) bool) (copies []io.ReaderAt, err error) {
	type part struct {
		*Catalog
		plan           Plan
		capturedMicros int64
	}
	var parts []part
	for _, c := range catalogs {
		for _, t := range slices.DeleteFunc(slices.Clone(c.Transcripts), func(t *Transcript) bool { return !wanted(t) }) {
			var captured int64
			for i, g := range t.Generations {
				pieces := slices.DeleteFunc(t.pathTo(g), func(p piece) bool { return i > 0 && p.end.Offset <= g.base.Offset })
				captured = max(captured, g.capturedMicros)
				parts = append(parts, part{c, Plan{pieces: pieces}, captured})
			}
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.capturedMicros, b.capturedMicros) })
	for _, p := range parts {
		text, err := s.Add(p.Catalog, p.plan)
		if err != nil {
			return nil, err
		}
		copies = append(copies, text)
	}
	return copies, nil
}

// Close frees the bytes.
func (s *Scratch) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}
