//go:build cgo

package main

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/reel/reel/internal/term"
)

var numberType = regexp.MustCompile(`^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$`)

var lakeFile = regexp.MustCompile(`data/main/\w+/[\w-]+\.parquet`)

func (e *engine) answer(ctx context.Context, s statement, w *term.RowWriter) error {
	query := s.text
	if s.explains {
		return e.explain(ctx, query, w)
	}
	// DuckDB turns values into text, since it knows every type and the user's time zone.
	text := "COLUMNS(*)::VARCHAR"
	if w.Format() == term.JSON {
		text = "to_json(COLUMNS(*))::VARCHAR"
	}
	rows, err := e.QueryContext(ctx, fmt.Sprintf("SELECT %s, typeof(COLUMNS(*)) FROM query(%s)", text, quote(query)), nil)
	if err != nil {
		return e.reword(query, err)
	}
	defer rows.Close()
	return write(ctx, rows, w)
}

// reword returns an error that points into the user's text, and not into what wrapped it.
func (e *engine) reword(query string, cause error) error {
	statement, err := e.Prepare(query)
	if err == nil {
		statement.Close()
		message, _, _ := strings.Cut(cause.Error(), "\n\nLINE ")
		err = errors.New(message)
	}
	switch first, _, _ := strings.Cut(err.Error(), "\n"); {
	case strings.HasPrefix(first, "Permission Error"), strings.Contains(first, " extension"):
		return errors.New(first + "\nA query reads only the lake. For other files and extensions, attach the lake in your own DuckDB.")
	case strings.HasPrefix(first, "Invalid Error"), lakeFile.MatchString(first):
		return errors.New(first + "\nIf a file of the lake is damaged, \"reel lake rebuild\" makes it again from the archive.")
	default:
		return err
	}
}

func (e *engine) explain(ctx context.Context, query string, w *term.RowWriter) error {
	rows, err := e.QueryContext(ctx, query, nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	plan := make([]driver.Value, len(rows.Columns()))
	if err := rows.Next(plan); err != nil {
		return err
	}
	return w.Lines(fmt.Sprint(plan[len(plan)-1]))
}

// write takes rows that have each value as text, and then each value's type.
func write(ctx context.Context, rows driver.Rows, w *term.RowWriter) error {
	values := make([]driver.Value, len(rows.Columns()))
	columns := make([]term.Column, len(values)/2)
	err := rows.Next(values)
	for i := range columns {
		columns[i] = term.Column{Name: rows.Columns()[i], Number: numberType.MatchString(fmt.Sprint(values[len(columns)+i]))}
	}
	for w.Begin(columns); err == nil; {
		cells := make([]term.Cell, len(columns))
		for i := range cells {
			cells[i].Text, cells[i].Valid = values[i].(string)
		}
		err = errors.Join(w.Row(cells), ctx.Err())
		if err == nil {
			err = rows.Next(values)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return w.End()
}
