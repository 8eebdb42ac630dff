package lake

import (
	"context"
	"strconv"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// batch is the rows that some frames make. Its text points into their payloads.
type batch struct {
	lake      *ducklake.Lake
	log       string
	rows      map[string][]ducklake.Row
	notes     ducklake.Notes
	ranked    int64
	lastUsage usageRow
}

func newBatch(l *ducklake.Lake, log string) (*batch, error) {
	note, err := l.Note(rowsNote)
	ranked, _ := strconv.ParseInt(note, 10, 64) // a new lake has none
	return &batch{lake: l, log: log, rows: map[string][]ducklake.Row{}, notes: ducklake.Notes{}, ranked: ranked}, err
}

func (b *batch) commit(ctx context.Context) error {
	b.notes[rowsNote] = strconv.FormatInt(b.ranked, 10)
	return b.lake.Append(ctx, b.rows, b.notes)
}

func (b *batch) add(e *codec.Event) error {
	b.rows[eventsTable] = append(b.rows[eventsTable], ducklake.Row{
		b.log, int64(e.Seq), e.Time, e.Scope, e.Name, e.CorrelationID, e.Handle, e.ActorKind, e.DunbarLayer, e.AlarmImmediate, e.Detail, e.Payload,
	})
	switch e.Scope {
	case codec.ScopeHook:
		b.addHook(e)
	case codec.ScopeTranscript:
		return b.addTranscript(e)
	}
	return nil
}

// source is where something was said.
type source struct {
	event *codec.Event
	time  time.Time
	// offset is that of its line in a transcript, or nil for a hook.
	offset any
}

// addRow puts the columns that the typed tables share before the others.
func (b *batch) addRow(table string, from source, others ...any) ducklake.Row {
	row := append(ducklake.Row{b.rank(from), from.time, orNull(from.event.CorrelationID), orNull(from.event.Handle), from.offset}, others...)
	b.rows[table] = append(b.rows[table], row)
	return row
}

// rank orders the rows that say the same thing, and the views keep the lowest: a
// transcript's before a hook's, then the one with the earliest second, since forks
// may give their copies new times, then the first to arrive. It is one integer
// because the views find a minimum and join on it for every row.
func (b *batch) rank(from source) (rank int64) {
	const secondBits, arrivalBits = 32, 30
	if from.offset == nil {
		rank = 1 << (secondBits + arrivalBits)
	}
	b.ranked++
	return rank | min(max(from.time.Unix(), 0), 1<<secondBits-1)<<arrivalBits | b.ranked%(1<<arrivalBits)
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// call is a tool's call, its result, or both. A row has a tool only with the
// first, and is_error only with the second.
type call struct {
	source
	id              string
	tool, input     any
	durationMillis  any
	isError, result any
}

func (b *batch) addCall(c call) {
	b.addRow(callsTable, c.source, c.id, c.tool, c.durationMillis, c.isError, c.input, c.result)
}
