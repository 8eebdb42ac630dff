package transcript

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
)

// errNoRoom is the refusal to move what another file points to.
// It is no fmt.Errorf, which every hook would have to run as it starts.
var errNoRoom error = noRoomError{}

type noRoomError struct{}

func (noRoomError) Error() string {
	return ErrUnrepairable.Error() + " without breaking a session that continues it"
}
func (noRoomError) Unwrap() error { return ErrUnrepairable }

// layout keeps the records of a repaired file where they were, with lines of spaces in the place of what is dropped.
// It must for the offsets that other files point to. It does for the rest if it can, since Codex's index points to every turn.
type layout struct {
	source io.ReaderAt
	pins   []pin // by offset
	// indexed is true for a file that its agent reads by offset.
	indexed bool
	// starts has where each record's line began in the input, and wholeBytes where its last whole line ended.
	starts     map[*row]int64
	wholeBytes int64
}

// pin is the place at which another file's history leaves this one.
type pin struct {
	offset, ordinal int64
	// line is the input's first line after it.
	line int32
	// adrift is true if damage has already moved the bytes, so that only the ordinal says where it belongs.
	adrift bool
}

func newLayout(f *file, source io.ReaderAt, dependents []Lineage) *layout {
	l := &layout{source: source, starts: map[*row]int64{}}
	l.indexed = slices.ContainsFunc(f.rows, func(r *row) bool { return r.numbered })
	if !l.indexed && len(dependents) == 0 {
		return l
	}
	for _, r := range f.rows {
		if r.isRecord() {
			l.starts[r] = r.offset - int64(r.lead)
		}
		if r.flaws&unfinished == 0 {
			l.wholeBytes = r.offset + int64(r.sizeBytes+r.trail)
		}
	}
	for _, d := range dependents {
		if d.BaseBytes > 0 {
			l.pins = append(l.pins, l.newPin(f.rows, d))
		}
	}
	slices.SortFunc(l.pins, func(a, b pin) int { return cmp.Compare(a.offset, b.offset) })
	l.pins = slices.Compact(l.pins)
	return l
}

func (l *layout) newPin(rows []*row, d Lineage) pin {
	p := pin{offset: d.BaseBytes, ordinal: d.BaseRecords, line: math.MaxInt32}
	p.adrift = !endsLine(l.source, p.offset) && p.ordinal > 0 && l.indexed
	isAfter := func(r *row) bool { return r.role != blank && r.offset >= p.offset }
	if p.adrift {
		isAfter = p.follows
	}
	if i := slices.IndexFunc(rows, isAfter); i >= 0 {
		p.line = rows[i].line
	}
	return p
}

// endsLine reports whether the first sizeBytes of a file are there, and are whole lines.
func endsLine(file io.ReaderAt, sizeBytes int64) bool {
	var last [1]byte
	n, _ := file.ReadAt(last[:], sizeBytes-1)
	return n == 1 && last[0] == '\n'
}

// follows reports whether a row belongs after the pin.
func (p pin) follows(r *row) bool {
	if p.adrift {
		return r.numbered && r.ordinal >= p.ordinal
	}
	return r.line >= p.line
}

// pinnedLines returns how many of the input's lines other files continue.
func (l *layout) pinnedLines() (lines int32) {
	for _, p := range l.pins {
		lines = max(lines, p.line-1)
	}
	return lines
}

// apply pads the repaired rows, or fails with errNoRoom.
func (l *layout) apply(m *mender) error {
	// Padding must not hide that the records which a file needs are gone.
	pins := slices.DeleteFunc(slices.Clone(l.pins), func(p pin) bool { return !l.reaches(m.rows, p) })
	if slices.ContainsFunc(pins, func(p pin) bool { return p.offset-l.wholeBytes > maxLineBytes }) {
		return fmt.Errorf("%w: that points far past its end", errNoRoom)
	}
	isAdrift := slices.ContainsFunc(pins, func(p pin) bool { return p.adrift })
	if !l.indexed && len(pins) == 0 || len(m.changes) == 0 && !isAdrift {
		return nil
	}
	rest := slices.DeleteFunc(m.rows, func(r *row) bool { return r.role == blank })
	m.open = m.open && len(pins) == 0
	w := &padder{layout: l, mender: m}
	if m.marked {
		w.offset = int64(len(byteOrderMark))
	}
	for _, p := range pins {
		count := slices.IndexFunc(rest, p.follows)
		if count < 0 {
			count = len(rest)
		}
		if err := w.fit(rest[:count], p); err != nil {
			return err
		}
		rest = rest[count:]
	}
	w.place(rest, max(0, l.wholeBytes-w.offset-w.sizeOf(rest)))
	m.rows = w.rows
	if w.firstMoved != nil && !isAdrift {
		m.say(w.firstMoved, `records have moved from here on, and Codex's index of turns may have their old places: `+
			`before you fork or revert, run "codex delete SESSION" and "reel restore SESSION --resume"`)
	}
	return m.err
}

// reaches reports whether the rows still go as far as a pin.
func (l *layout) reaches(rows []*row, p pin) bool {
	if read, _ := l.source.ReadAt(make([]byte, 1), p.offset-1); read > 0 {
		return true
	}
	return p.adrift && slices.ContainsFunc(rows, func(r *row) bool { return r.numbered && r.ordinal >= p.ordinal-1 })
}

// padder lays rows out from the file's beginning.
type padder struct {
	*layout
	mender     *mender
	rows       []*row
	offset     int64
	firstMoved *row
}

// fit places the rows so that they end exactly at a pin.
func (w *padder) fit(rows []*row, p pin) error {
	if i := slices.IndexFunc(rows, func(r *row) bool { return r.renumbered }); i >= 0 {
		return fmt.Errorf("%w, such as a fork: the ordinals from line %d on would change. Nothing was changed", errNoRoom, rows[i].line)
	}
	spareBytes := p.offset - w.offset - w.sizeOf(rows)
	if spareBytes < 0 {
		return fmt.Errorf("%w, such as a fork: that reads its first %d bytes, which would grow by %d. Nothing was changed",
			errNoRoom, p.offset, -spareBytes)
	}
	w.place(rows, spareBytes)
	if p.adrift && len(rows) > 0 {
		w.mender.say(rows[len(rows)-1], "made the line end at byte %d again, where another file continues this one", p.offset)
	}
	return nil
}

// place adds the rows and exactly spareBytes of padding, which goes where it keeps a record at its old offset.
func (w *padder) place(rows []*row, spareBytes int64) {
	for _, r := range rows {
		start, isOld := w.starts[r]
		if isOld {
			padBytes := min(spareBytes, max(0, start-w.offset))
			w.pad(padBytes)
			spareBytes -= padBytes
		}
		if isOld && start != w.offset && r.flaws&sharesLine == 0 && w.firstMoved == nil && w.indexed {
			w.firstMoved = r
		}
		w.rows = append(w.rows, r)
		w.offset += w.sizeOf([]*row{r})
	}
	w.pad(spareBytes)
}

// maxPadBytes bounds one line of padding.
const maxPadBytes = 1 << 20

func (w *padder) pad(sizeBytes int64) {
	w.offset += sizeBytes
	var line []byte
	for ; sizeBytes > 0; sizeBytes -= int64(len(line)) {
		if lineBytes := int(min(sizeBytes, maxPadBytes)); lineBytes != len(line) {
			line = append(bytes.Repeat([]byte(" "), lineBytes-1), '\n')
		}
		w.rows = append(w.rows, &row{role: blank, text: line})
	}
}

// sizeOf returns how many bytes the rows take when they are written.
func (w *padder) sizeOf(rows []*row) (sizeBytes int64) {
	for _, r := range rows {
		if r.text != nil {
			sizeBytes += int64(len(r.text) + len(w.mender.newline))
			continue
		}
		sizeBytes += int64(r.lead + r.sizeBytes + r.trail)
		if r.trail == 0 || !endsLine(w.source, r.offset+int64(r.sizeBytes+r.trail)) {
			sizeBytes += int64(len(w.mender.newline))
		}
	}
	return sizeBytes
}
