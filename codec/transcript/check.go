package transcript

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
)

// Repairer is a dialect whose agent's rules for a resume are known. In a file of any
// other dialect, [Check] and [Repair] see only the lines that are damaged.
type Repairer interface {
	Dialect

	// hasHeader reports whether a file must begin with a row whose role is header.
	hasHeader() bool
	describe(r *row, record *Object)
	check(rows []*row, earlier *copies) []finding
	// weigh says which of a file's faults, those of its lines too, today's client gets past. It may change their harm.
	weigh(found []finding, rows []*row, earlier *copies)
	// mend mends the faults of one kind, of those that it is given.
	mend(m *mender, faults []finding)
}

// Check returns the faults of a transcript, by line. Recorded are earlier copies
// of it, whole or in runs of lines, the oldest first. They show changed thinking and lost messages.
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
	if f.isIndentedDocument() {
		return nil, nil, fmt.Errorf("%w: it looks like one indented JSON document", ErrNotLines)
	}
	isSound := !slices.ContainsFunc(f.rows, func(r *row) bool { return r.role == debris }) && len(checkOrdinals(f.rows)) == 0
	if source == nil && f.dialect != Claude && isSound { // this check has no use for them
		recorded = nil
	}
	earlier, err := loadCopies(recorded)
	return f, earlier, err
}

// isIndentedDocument reports whether the first and the last line are one bracket each.
func (f *file) isIndentedDocument() bool {
	isBracket := func(r *row) bool { return r.role == debris && r.sizeBytes == 1 }
	rows := slices.DeleteFunc(slices.Clone(f.rows), func(r *row) bool { return r.role == blank })
	return len(rows) > 1 && isBracket(rows[0]) && isBracket(rows[len(rows)-1])
}

func (f *file) faults(findings []finding) (faults []Fault) {
	for _, found := range findings {
		faults = append(faults, found.fault(f.dialect))
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return slices.Compact(faults)
}

func (f *file) check(earlier *copies) []finding {
	found := f.checkLines()
	repairer := f.repairer()
	if repairer == nil {
		return found
	}
	found = append(found, repairer.check(f.rows, earlier)...)
	repairer.weigh(found, f.rows, earlier)
	found = addRejections(found, f.rows)
	return slices.DeleteFunc(found, func(f finding) bool { return f.latent })
}

func (f *file) checkLines() (found []finding) {
	broken := f.brokenHeader()
	for _, r := range f.rows {
		add := func(kind, cause string) { found = append(found, finding{kind: kind, cause: cause, row: r}) }
		switch size := plural(int(r.sizeBytes), "byte"); {
		case r == broken && r.role == header:
			add(kindHeader, "a byte order mark stands before the session's header")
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
		if r.flaws&badUTF8 != 0 && r.isRecord() {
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
	if f.repairer() == nil || !f.repairer().hasHeader() || i < 0 {
		return nil
	}
	if hidden := f.marked && f.dialect == Codex; f.rows[i].role == header && !hidden {
		return nil
	}
	return f.rows[i]
}

// IsHeader reports whether a line is the whole record with which an agent begins a file.
func IsHeader(line []byte) bool {
	f, err := load(bytes.NewReader(line), nil)
	return err == nil && len(f.rows) == 1 && f.rows[0].role == header && f.brokenHeader() == nil
}
