// Package results prints the rows of a query, so that recorded text stays text in a
// terminal and in a spreadsheet.
package results

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/reel/reel/internal/plain"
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
type Screen struct {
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
type Writer struct {
	out     *bufio.Writer
	format  Format
	screen  Screen
	columns []Column
	table   table
}

// NewWriter fails only for an unknown format.
func NewWriter(out io.Writer, format Format, screen Screen) (*Writer, error) {
	if format != Table && format != CSV && format != JSON {
		return nil, fmt.Errorf("%q is not a format", format)
	}
	return &Writer{out: bufio.NewWriter(out), format: format, screen: screen}, nil
}

// Format returns the writer's format.
func (w *Writer) Format() Format { return w.format }

// Begin comes before the first row.
func (w *Writer) Begin(columns []Column) {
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
func (w *Writer) Row(cells []Cell) error {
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
func (w *Writer) End() error {
	if w.format == Table {
		w.releaseTable()
	}
	return w.out.Flush()
}

// Lines prints text that is not rows, such as a plan.
func (w *Writer) Lines(text string) error {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		w.line(plain.Text(line))
	}
	return w.out.Flush()
}

func (w *Writer) line(text string) { fmt.Fprintln(w.out, text) }
