package term

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// Format is a way to print rows.
type Format string

// The formats. For JSON, each cell's text must itself be JSON.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSON  Format = "json"
)

// Screen describes where the output goes.
type Output struct {
	Terminal bool
	// Width is in columns, or 0 if there is no limit.
	Width int
}

// Column describes a column.
type Column struct {
	Name   string
	Number bool
}

// Cell is a value. It is NULL unless Valid.
type Cell struct {
	Text  string
	Valid bool
}

// Writer prints one result.
type RowWriter struct {
	out     *bufio.Writer
	format  Format
	screen  Output
	columns []Column
	table   table
}

// NewWriter fails only for an unknown format.
func NewRowWriter(out io.Writer, format Format, screen Output) (*RowWriter, error) {
	if format != Table && format != CSV && format != JSON {
		return nil, fmt.Errorf("%q is not a format", format)
	}
	return &RowWriter{out: bufio.NewWriter(out), format: format, screen: screen}, nil
}

// Format returns the writer's format.
func (w *RowWriter) Format() Format { return w.format }

// Begin comes before the first row.
func (w *RowWriter) Begin(columns []Column) {
	w.columns = columns
	names := make([]Cell, len(columns))
	for i, c := range columns {
		names[i] = Cell{Text: c.Name, Valid: true}
	}
	switch w.format {
	case Table:
		w.tableRow(names)
	case CSV:
		w.csvRow(names, true)
	}
}

// Row prints a row, or holds it back until End.
func (w *RowWriter) Row(cells []Cell) error {
	switch w.format {
	case Table:
		w.tableRow(cells)
	case CSV:
		w.csvRow(cells, false)
	case JSON:
		w.jsonRow(cells)
	}
	_, err := w.out.Write(nil) // it remembers the first failure
	return err
}

// End comes after the last row.
func (w *RowWriter) End() error {
	if w.format == Table {
		w.releaseTable()
	}
	return w.out.Flush()
}

// Lines prints text that is not rows, such as a plan.
func (w *RowWriter) Lines(text string) error {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		w.line(Escape(line))
	}
	return w.out.Flush()
}

func (w *RowWriter) line(text string) { fmt.Fprintln(w.out, text) }
