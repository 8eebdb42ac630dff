package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// maxPasses bounds a repair. Each pass mends all the faults of one kind, and may uncover others.
const maxPasses = 64

// ErrUnrepairable reports a transcript that no change of Repair's makes pass.
var ErrUnrepairable = errors.New("cannot be repaired")

// RepairOptions configure Repair.
type RepairOptions struct {
	// Recorded are earlier copies, as for Check. What they have is put back, rather than deleted or made up.
	Recorded []io.ReaderAt
	// Session is the session's id, for a header that is lost and not recorded.
	Session string
	// StripThinking and StripAdvisor remove all such blocks from a Claude Code transcript.
	StripThinking, StripAdvisor bool
}

// Change is one thing that a repair did, at a line of its input.
type Change struct {
	Line int
	// What may quote recorded text.
	What string
}

// Repair writes the transcript with the smallest changes that leave Check no error.
// Records that need none keep their bytes. A thinking block is kept exactly or
// dropped whole, and dropped if it follows an edit, since its signature covers all
// that came before. If the error matches ErrUnrepairable, nothing was written.
func Repair(output io.Writer, input io.ReaderAt, options RepairOptions) ([]Change, error) {
	f, earlier, err := loadBoth(fromStart(input), input, options.Recorded)
	if err != nil {
		return nil, err
	}
	m := &mender{file: f, options: options, earlier: earlier, before: map[*row][]*row{}, after: map[*row][]*row{}, tried: map[attempt]bool{}}
	if err := m.mend(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(m.changes, func(a, b Change) int { return cmp.Compare(a.Line, b.Line) })
	return m.changes, f.writeTo(output)
}

// mender changes a file's rows. What it adds, moves or drops takes effect in settle.
type mender struct {
	*file
	options RepairOptions
	earlier *copies
	changes []Change
	err     error // the first failure to read a row

	before, after map[*row][]*row
	// present has the rows of the file by their sums, and by their uuids.
	present      map[uint64]*row
	presentUUIDs map[string]*row
	repeated     map[uint64]bool // bookkeeping records can repeat exactly, and so mark no place
	tried        map[attempt]bool
}

type attempt struct{ kind, id, uuid string }

// again reports whether this fault has been met before, so that a blunter remedy is due.
func (m *mender) again(f finding) bool {
	key := attempt{f.kind, f.block.id, f.row.uuid}
	defer func() { m.tried[key] = true }()
	return m.tried[key]
}

func (m *mender) mend() error {
	stripping := m.options.StripThinking || m.options.StripAdvisor
	if stripping && m.dialect != Claude {
		return fmt.Errorf("%w: only a Claude Code transcript has blocks to strip", ErrUnrepairable)
	}
	if !slices.ContainsFunc(m.rows, (*row).isRecord) && len(m.checkLines()) > 0 {
		return fmt.Errorf("%w: it has no whole record", ErrUnrepairable)
	}
	m.settle()
	for pass := 0; pass < maxPasses && m.err == nil; pass++ {
		before := len(m.changes)
		if err := m.pass(); err != nil {
			return err
		}
		m.settle()
		if len(m.changes) == before {
			break
		}
	}
	if left := errorsOf(m.check(m.earlier)); m.err == nil && len(left) > 0 {
		return fmt.Errorf("%w: line %d: %s", ErrUnrepairable, left[0].row.line, left[0].cause)
	}
	return m.err
}

func (m *mender) pass() error {
	switch {
	case len(m.checkLines()) > 0:
		return m.mendLines()
	case m.repairer() != nil:
		m.repairer().mend(m)
	}
	return nil
}

func errorsOf(findings []finding) []finding {
	return slices.DeleteFunc(findings, func(f finding) bool { return f.excuse != "" })
}

func (m *mender) say(r *row, format string, arguments ...any) {
	m.changes = append(m.changes, Change{Line: int(r.line), What: fmt.Sprintf(format, arguments...)})
}

// textOf returns a row's text. After a failure, the repair ends before anything is written.
func (m *mender) textOf(r *row) []byte {
	text, err := r.read()
	m.err = cmp.Or(m.err, err)
	return text
}

func (m *mender) setText(r *row, text []byte) {
	r.text = text
	r.flaws = flawsOf(text)
	m.detect(text)
	m.describe(r, text)
}

// newRow returns a row that is not yet in the file, and whose changes are reported at near's line.
func (m *mender) newRow(text []byte, near *row) *row {
	r := &row{line: near.line}
	m.setText(r, text)
	if r.uuid != "" {
		m.presentUUIDs[r.uuid] = r
	}
	m.present[r.sum] = r
	return r
}

// find returns the file's row for a recorded one, or nil.
func (m *mender) find(recorded *row) *row {
	if recorded.uuid != "" {
		return m.presentUUIDs[recorded.uuid]
	}
	return m.present[recorded.sum]
}

func (m *mender) lacks(recorded *row) bool { return m.find(recorded) == nil }

// settle builds the list of rows anew.
func (m *mender) settle() {
	rows := make([]*row, 0, len(m.rows))
	for waiting := slices.Clone(m.rows); len(waiting) > 0; {
		r := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if before, after := m.before[r], m.after[r]; len(before)+len(after) > 0 {
			delete(m.before, r)
			delete(m.after, r)
			waiting = append(append(append(waiting, before...), r), after...)
		} else {
			rows = append(rows, r)
		}
	}
	slices.Reverse(rows)
	m.rows = rows
	m.bypassDropped()
	for i := 1; i < len(rows); i++ {
		rows[i].cutsIn = rows[i].cutsIn || rows[i-1].cutsIn && rows[i-1].dropped
	}
	m.rows = slices.DeleteFunc(m.rows, func(r *row) bool { return r.dropped })
	m.present = map[uint64]*row{}
	m.presentUUIDs = map[string]*row{}
	m.repeated = map[uint64]bool{}
	for _, r := range m.rows {
		if m.present[r.sum] != nil {
			m.repeated[r.sum] = true
		}
		m.present[r.sum] = r
		if r.uuid != "" {
			m.presentUUIDs[r.uuid] = r
		}
	}
}
