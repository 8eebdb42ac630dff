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

var lakeFile = regexp.MustCompile(`data/main/\w+/[\w-]+\.parquet`)

func (e *engine) answer(ctx context.Context, s statement, w *term.Results) error {
	query := s.text
	if s.explains {
		return e.explain(ctx, query, w)
	}
	// DuckDB turns values into text, since it knows every type and the user's time zone.
	text := "COLUMNS(*)::VARCHAR"
	if w.Format() == term.FormatJSON {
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

func (e *engine) explain(ctx context.Context, query string, w *term.Results) error {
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
func write(ctx context.Context, rows driver.Rows, w *term.Results) error {
	fields := make([]driver.Value, len(rows.Columns()))
	columns := make([]term.Column, len(fields)/2)
	texts := fields[:len(columns)]
	types := fields[len(columns):]
	err := rows.Next(fields)
	for i := range columns {
		columns[i] = columnOf(rows.Columns()[i], fmt.Sprint(types[i]))
	}
	w.Begin(columns)
	values := make([]term.Value, len(columns))
	for err == nil {
		for i, text := range texts {
			values[i].Text, values[i].Valid = text.(string)
		}
		err = errors.Join(w.Row(values), ctx.Err())
		if err == nil {
			err = rows.Next(fields)
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return w.End()
}
