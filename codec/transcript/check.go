package transcript

import (
	"cmp"
	"fmt"
	"io"
	"slices"
)

// Check returns the faults of a transcript, by line. Recorded are earlier copies
// of it, whole or in runs of lines, the oldest first. They show changed thinking.
// Memory grows with the number of records, at most 2,000,000, and the longest line, at most 256 MiB.
func Check(input io.Reader, recorded ...io.ReaderAt) ([]Fault, error) {
	f, earlier, err := loadBoth(input, nil, recorded)
	if err != nil {
		return nil, err
	}
	return f.faults(f.check(earlier)), nil
}

func loadBoth(input io.Reader, source io.ReaderAt, recorded []io.ReaderAt) (*file, *copies, error) {
	f, err := load(input, source)
	if err != nil {
		return nil, nil, err
	}
	if len(f.rows) > 1 && f.rows[0].role == debris && f.rows[0].sizeBytes == 1 && f.rows[len(f.rows)-1].role == debris && f.rows[len(f.rows)-1].sizeBytes == 1 {
		return nil, nil, fmt.Errorf("%w: it looks like one indented JSON document", ErrNotLines)
	}
	if source == nil && f.agent != claude { // a check of the others has no use for them
		recorded = nil
	}
	earlier, err := loadCopies(recorded)
	return f, earlier, err
}

func (f *file) faults(findings []finding) (faults []Fault) {
	for _, found := range findings {
		faults = append(faults, found.fault(f.agent))
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return slices.Compact(faults)
}

func (f *file) check(earlier *copies) []finding {
	return append(f.checkLines(), f.checkMeaning(earlier)...)
}

func (f *file) checkMeaning(earlier *copies) []finding {
	switch f.agent {
	case claude:
		return resume(f.rows).check(earlier)
	case codex, gemini:
		return checkList(f.rows)
	default:
		return nil
	}
}

func (f *file) checkLines() (found []finding) {
	broken := f.brokenHeader()
	for _, r := range f.rows {
		add := func(kind, cause string) { found = append(found, finding{kind: kind, cause: cause, row: r}) }
		switch size := plural(int(r.sizeBytes), "byte"); {
		case r == broken && r.isRecord():
			add(kindHeader, "the first line is not the session's header")
		case r == broken:
			add(kindHeader, "the first line, the session's header, is damaged")
		case r.flaws&hasNUL != 0:
			add(kindNUL, fmt.Sprintf("NUL bytes, as a crash leaves them, in %s of no record", size))
		case r.flaws&unfinished != 0:
			add(kindTorn, fmt.Sprintf("unfinished last line: the file ends %s into a record", size))
		case r.role == debris:
			add(kindDamaged, fmt.Sprintf("damaged line: %s of no whole record", size))
		}
		if r.flaws&glued != 0 {
			add(kindGlued, "two records on one line")
		}
		if r.flaws&badUTF8 != 0 {
			add(kindUTF8, "bytes that are not UTF-8")
		}
		if r.flaws&loneSurrogate != 0 {
			add(kindSurrogate, "half a surrogate pair")
		}
	}
	return found
}

// brokenHeader returns the first row, if it should be a header and is not.
func (f *file) brokenHeader() *row {
	i := slices.IndexFunc(f.rows, func(r *row) bool { return r.role != blank })
	if f.agent != codex && f.agent != gemini || i < 0 || f.rows[i].role == header {
		return nil
	}
	return f.rows[i]
}
