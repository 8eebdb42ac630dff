package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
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
	// StripThinking and StripAdvisor remove all such blocks from a Claude Code transcript. Codex's reasoning counts as thinking.
	StripThinking, StripAdvisor bool
	// Dependents are the lineages of the files whose base this one is. Each goes on finding the same records before its offset.
	Dependents []Lineage
}

// The names of what can be stripped, as the user gives them.
const (
	stripThinking = "thinking"
	stripAdvisor  = "advisor"
)

func (o RepairOptions) strips(name string) bool {
	return name == stripThinking && o.StripThinking || name == stripAdvisor && o.StripAdvisor
}

// strippedAs returns the name under which a block is stripped, or "".
func (b block) strippedAs() string {
	switch {
	case b.kind == thinkingBlock:
		return stripThinking
	case b.server && (b.tool == "advisor" || strings.HasPrefix(b.tool, "advisor_")):
		return stripAdvisor
	default:
		return ""
	}
}

// Change is one thing that a repair did, at a line of its input.
type Change struct {
	Line int
	// What may quote recorded text.
	What string
}

// Repair writes the transcript with the smallest changes that leave Check no error,
// and no warning of what stops older clients.
// Records that need none keep their bytes. A thinking block is kept exactly or
// dropped whole, and dropped if it follows an edit, since its signature covers all
// that came before. If the error matches ErrUnrepairable, nothing was written.
func Repair(output io.Writer, input io.ReaderAt, options RepairOptions) ([]Change, error) {
	m, err := plan(input, options, false)
	if refusal := err; errors.Is(refusal, errNoRoom) {
		// Today's client gets past a warning, so that need not hold up the rest.
		m, err = plan(input, options, true)
		if err != nil || len(m.changes) == 0 {
			return nil, cmp.Or(err, refusal)
		}
		m.changes = append(m.changes, Change{Line: 1, What: "left the warnings in the part that another file continues, which has no room to mend them"})
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(m.changes, func(a, b Change) int { return cmp.Compare(a.Line, b.Line) })
	return m.changes, m.writeTo(output)
}

// plan returns the repaired rows. With spare, it leaves the warnings in the part that other files continue.
func plan(input io.ReaderAt, options RepairOptions, spare bool) (*mender, error) {
	f, earlier, err := loadBoth(fromStart(input), input, options.Recorded)
	if err != nil {
		return nil, err
	}
	m := &mender{file: f, options: options, earlier: earlier, before: map[*row][]*row{}, after: map[*row][]*row{}, tried: map[attempt]bool{}}
	m.revived = map[*row]bool{}
	m.vacated = map[int64]bool{}
	l := newLayout(f, input, options.Dependents)
	if spare {
		m.sparedLines = l.pinnedLines()
	}
	if err := m.mend(); err != nil {
		return nil, err
	}
	return m, l.apply(m)
}

// mender changes a file's rows. What it adds, moves or drops takes effect in settle.
type mender struct {
	*file
	options RepairOptions
	earlier *copies
	changes []Change
	// sparedLines is how many lines at the file's beginning keep their warnings.
	sparedLines int32
	err         error // the first failure to read a row

	before, after map[*row][]*row
	// present has the rows of the file by their sums, and by their uuids.
	present      map[uint64]*row
	presentUUIDs map[string]*row
	repeated     map[uint64]bool // bookkeeping records can repeat exactly, and so mark no place
	tried        map[attempt]bool
	revived      map[*row]bool // recorded rows that are back for the sake of a pair
	// vacated has the ordinals of the records that were dropped, which must not come back from a copy.
	vacated map[int64]bool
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
	if stripping && m.dialect != Claude && m.dialect != Codex {
		return fmt.Errorf("%w: only the transcripts of Claude Code and Codex have blocks to strip", ErrUnrepairable)
	}
	if !slices.ContainsFunc(m.rows, (*row).isRecord) && len(m.checkLines()) > 0 {
		return fmt.Errorf("%w: it has no whole record", ErrUnrepairable)
	}
	if err := m.checkAnswerable(); err != nil {
		return err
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
	left := slices.DeleteFunc(m.check(m.earlier), func(f finding) bool { return !f.isError() })
	if m.err == nil && len(left) > 0 {
		return fmt.Errorf("%w: line %d: %s", ErrUnrepairable, left[0].row.line, left[0].cause)
	}
	return m.err
}

func (m *mender) pass() error {
	if len(m.checkLines()) > 0 {
		return m.mendLines()
	}
	if m.repairer() == nil {
		return nil
	}
	isLeft := func(f finding) bool { return f.excuse != "" || !f.isError() && f.row.line <= m.sparedLines }
	faults := slices.DeleteFunc(m.check(m.earlier), isLeft)
	before := len(m.changes)
	m.repairer().mend(m, faults)
	if len(m.changes) == before { // last, since they are the evidence for other faults
		m.clearRejections(faults)
	}
	return nil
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
	for _, r := range m.rows {
		if r.dropped && r.numbered {
			m.vacated[r.ordinal] = true
		}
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
