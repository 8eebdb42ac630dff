package term

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// Format is a way to print a query's results.
type Format string

// The formats.
const (
	FormatTable Format = "table"
	FormatCSV   Format = "csv"
	FormatJSON  Format = "json"
)

// Value is a field of a result. It is NULL unless Valid. For FormatJSON, Text must itself be JSON.
type Value struct {
	Text  string
	Valid bool
}

// Results prints the rows of one query, in the format that the user chose.
type Results struct {
	out     *bufio.Writer
	screen  Screen
	format  Format
	columns []Column
	// table is nil in the other formats.
	table *Table
}

// NewResults fails only for an unknown format.
func NewResults(out io.Writer, screen Screen, format Format) (*Results, error) {
	if format != FormatTable && format != FormatCSV && format != FormatJSON {
		return nil, fmt.Errorf("%q is not a format", format)
	}
	return &Results{out: bufio.NewWriter(out), screen: screen, format: format}, nil
}

// Format returns the format that the rows are printed in.
func (r *Results) Format() Format { return r.format }

// Begin comes before the first row.
func (r *Results) Begin(columns []Column) {
	r.columns = columns
	switch r.format {
	case FormatTable:
		r.table = NewTable(r.out, r.screen, columns...)
		r.table.Ruled = true
	case FormatCSV:
		writeLine(r.out, csvHeader(r.screen, columns))
	}
}

// Row prints a row, or holds it back until End. It returns the first error in writing any.
func (r *Results) Row(values []Value) error {
	switch r.format {
	case FormatTable:
		r.table.StyledRow(cellsOf(values)...)
	case FormatCSV:
		writeLine(r.out, csvRow(r.screen, r.columns, values))
	case FormatJSON:
		_, _ = r.out.Write(jsonObject(r.columns, values))
	}
	_, err := r.out.Write(nil) // it remembers the first failure
	return err
}

// End comes after the last row.
func (r *Results) End() error {
	if r.table != nil {
		if err := r.table.Flush(); err != nil {
			return err
		}
	}
	return r.out.Flush()
}

// Lines prints a result that is text and not rows, such as a plan.
func (r *Results) Lines(text string) error {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		writeLine(r.out, Escape(line))
	}
	return r.out.Flush()
}

func cellsOf(values []Value) []Cell {
	cells := make([]Cell, len(values))
	for i, value := range values {
		cells[i] = Cell{Text: value.Text}
		if !value.Valid {
			cells[i] = Cell{Text: "NULL", Style: Faint}
		}
	}
	return cells
}
