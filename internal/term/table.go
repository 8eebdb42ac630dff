package term

import (
	"bufio"
	"io"
	"slices"
	"strings"
)

const (
	// batchRows are held back and measured together. It bounds a table's memory.
	batchRows = 1000
	gap       = "  "
)

// Cutting says which part of a cell may give way to an ellipsis.
type Cutting int

// The ways to cut.
const (
	CutNever Cutting = iota // for ids, numbers and whatever else is useless in part
	CutEnd
	CutStart // for paths
)

// Column describes a column of a table. One that has no name and no text takes no room.
type Column struct {
	Name string
	// Number aligns the column to the right.
	Number bool
	Cut    Cutting
	// MinWidth is as narrow as the column is cut to fit the screen. The default is 12.
	MinWidth int
	// MaxWidth, unless it is 0, cuts the cells even where the screen has no width.
	MaxWidth int
	// Drop, unless it is 0, lets the column be left out where cutting is not enough. The lowest goes first.
	Drop int
}

// Table prints rows in aligned columns, under a header if any column has a name.
//
// On a screen with a width, it cuts the widest columns first, and then drops those that
// may be dropped. If the rows still do not fit, each is printed as a record, with a line
// for each column. A table with no header has no names for records, so it cuts below MinWidth.
type Table struct {
	// Ruled draws a line under the header.
	Ruled bool

	out     *bufio.Writer
	screen  Screen
	columns []Column
	// cellWidths has the width of each column's widest cell so far.
	cellWidths []int
	batch      [][]Cell
	// layout is that of the last batch, and nil before the first.
	layout *layout
}

// NewTable returns a table that writes to out, which screen describes.
func NewTable(out io.Writer, screen Screen, columns ...Column) *Table {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Name = Escape(columns[i].Name)
	}
	return &Table{out: bufio.NewWriter(out), screen: screen, columns: columns, cellWidths: make([]int, len(columns))}
}

// Row adds a row of plain cells, one for each column.
func (t *Table) Row(texts ...string) {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	t.StyledRow(cells...)
}

// StyledRow adds a row with a cell for each column.
func (t *Table) StyledRow(cells ...Cell) {
	row := make([]Cell, len(t.columns))
	for i, cell := range cells {
		row[i] = cell.escaped(t.columns[i].Cut, t.screen.Width)
		t.cellWidths[i] = max(t.cellWidths[i], row[i].width())
	}
	t.batch = append(t.batch, row)
	if len(t.batch) == batchRows {
		t.printBatch()
	}
}

// Flush prints the rows that are held back, and returns the first error in writing any.
func (t *Table) Flush() error {
	t.printBatch()
	return t.out.Flush()
}

func (t *Table) printBatch() {
	previous := t.layout
	t.layout = chooseLayout(t.columns, t.cellWidths, t.screen.Width)
	// A person needs the header again once the columns move. A program expects it once.
	moved := previous != nil && t.screen.Width > 0 && !slices.Equal(previous.widths, t.layout.widths)
	switch {
	case t.layout.records && previous == nil && len(t.batch) == 0:
		t.printNames()
	case !t.layout.records && hasHeader(t.columns) && (previous == nil || moved):
		t.printHeader()
	}
	for i, row := range t.batch {
		if !t.layout.records {
			t.printLine(t.align(row))
			continue
		}
		if i > 0 || previous != nil {
			t.printLine("")
		}
		t.printRecord(row)
	}
	t.batch = t.batch[:0]
}

func (t *Table) printHeader() {
	names := make([]Cell, len(t.columns))
	rules := make([]Cell, len(t.columns))
	for i, width := range t.layout.widths {
		names[i].Text = t.columns[i].Name
		if t.screen.Width > 0 {
			names[i].Text = Cut(names[i].Text, width)
		}
		rules[i].Text = strings.Repeat("-", width)
	}
	t.printLine(t.screen.Paint(Bold, t.align(names)))
	if t.Ruled {
		t.printLine(t.align(rules))
	}
}

// printNames stands in for the header of a table that has no rows and too many columns.
func (t *Table) printNames() {
	for _, column := range t.columns {
		t.printLine(t.screen.Paint(Bold, Cut(column.Name, t.screen.Width)))
	}
}

// align returns a row as a line, with no padding at its end.
func (t *Table) align(row []Cell) string {
	var line strings.Builder
	owed := 0 // spaces before the next text
	for i, width := range t.layout.widths {
		if width == 0 {
			continue
		}
		column := t.columns[i]
		cell := row[i]
		if t.screen.Width > 0 || column.MaxWidth > 0 {
			cell = cell.cut(column.Cut, width)
		}
		padding := max(width-cell.width(), 0)
		if column.Number {
			owed += padding
			padding = 0
		}
		if text := cell.painted(t.screen); text != "" {
			line.WriteString(spaces(owed))
			line.WriteString(text)
			owed = 0
		}
		owed += padding + len(gap)
	}
	return line.String()
}

// printRecord prints a line for each column. A value that may not be cut, and has no
// room beside its name, gets a line of its own, from which it can be copied whole.
func (t *Table) printRecord(row []Cell) {
	nameWidth := t.layout.nameWidth
	room := t.screen.Width - nameWidth - len(gap)
	for i, column := range t.columns {
		name := Cut(column.Name, nameWidth)
		label := t.screen.Paint(Bold, name)
		cell := row[i].cut(column.Cut, room)
		switch {
		case cell.width() == 0:
			t.printLine(label)
		case cell.width() <= room:
			t.printLine(label + spaces(nameWidth-Width(name)) + gap + cell.painted(t.screen))
		default:
			t.printLine(label)
			t.printLine(cell.painted(t.screen))
		}
	}
}

func (t *Table) printLine(line string) { writeLine(t.out, line) }

// writeLine leaves errors to the writer, which remembers the first.
func writeLine(out *bufio.Writer, line string) {
	_, _ = out.WriteString(line)
	_ = out.WriteByte('\n')
}
