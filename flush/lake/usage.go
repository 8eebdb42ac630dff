package lake

import (
	"cmp"
	"time"

	"github.com/reel/reel/codec/transcript"
)

// usageRow is the last row of usage in a batch that later lines may add to.
type usageRow struct {
	usageKey
	time    time.Time
	figures []any // the end of the row itself
}

// usageKey is all of a row of usage that cannot grow.
type usageKey struct {
	generation          *generation
	id, model           string
	kind                transcript.RequestKind
	speed, tier, region string
}

// addUsage makes one row of a message's lines where they follow each other, as most do.
func (b *batch) addUsage(from source, line *transcript.Line, e *transcript.Entry) {
	r := &e.Request
	figures := []any{e.Tokens.Input, e.Tokens.Output, e.Tokens.CacheRead, e.Tokens.CacheWrite, e.Tokens.CacheWrite1h, r.WebSearches, r.WebFetches}
	key := usageKey{from.generation, cmp.Or(e.ForkKey, e.Key), e.Model, r.Kind, r.Speed, r.Tier, r.Region}
	last := &b.lastUsage
	if r.Basis == transcript.ByKey && last.usageKey == key && !e.Time.Before(last.time) {
		for i, figure := range figures {
			last.figures[i] = max(last.figures[i].(int64), figure.(int64))
		}
		return
	}
	columns := []any{e.Inherited, key.id, string(r.Basis), r.Lane, string(r.Kind), orNull(e.Model), orNull(r.Speed), orNull(r.Tier), orNull(r.Region)}
	columns = append(columns, contextColumns(from, e)...)
	row := b.addRow(usageTable, from, line, e.Time, append(columns, figures...)...)
	*last = usageRow{usageKey: key, time: e.Time, figures: row[len(row)-len(figures):]}
}

// contextColumns are what relates a row to its neighbours. Most rows need none.
func contextColumns(from source, e *transcript.Entry) []any {
	if e.Request.Basis == transcript.ByKey || from.generation == nil {
		return make([]any, 6)
	}
	return []any{from.generation.File, e.Key, digest(e.MessageID), digest(e.Record), digest(e.Parent), e.Request.Final}
}

func (b *batch) addSettings(from source, line *transcript.Line, e *transcript.Entry) {
	b.addRow(turnsTable, from, line, e.Time, e.Request.Lane, orNull(e.Origin), orNull(e.Turn), orNull(e.Model), orNull(e.Request.Tier), orNull(e.Dir))
}

// addRequests adds the lines of a sidecar that lists requests. They say nothing else of the session.
func (b *batch) addRequests(from source) error {
	return b.assembler.Read(from.event, func(line *transcript.Line) {
		for i := range line.Entries {
			if e := &line.Entries[i]; e.Kind == transcript.Usage {
				b.addUsage(from, line, e)
			} else {
				b.addSettings(from, line, e)
			}
		}
	})
}
