package lake

import (
	"cmp"
	"time"

	"github.com/reel/reel/codec/transcript"
)

// usageRow is the last row of usage in a batch.
type usageRow struct {
	id         string
	generation *generation
	time       time.Time
	figures    []any // the end of the row itself
}

// addUsage makes one row of a message's lines where they follow each other, as most do.
func (b *batch) addUsage(from source, line *transcript.Line, e *transcript.Entry) {
	figures := []any{e.Tokens.Input, e.Tokens.Output, e.Tokens.CacheRead, e.Tokens.CacheWrite}
	id := cmp.Or(e.ForkKey, e.Key)
	last := &b.lastUsage
	if last.id == id && last.generation == from.generation && !e.Time.Before(last.time) {
		for i, figure := range figures {
			last.figures[i] = max(last.figures[i].(int64), figure.(int64))
		}
		return
	}
	row := b.addRow(usageTable, from, line, e.Time, append([]any{e.Inherited, id, e.ForkKeyPerTurn, orNull(e.Model)}, figures...)...)
	*last = usageRow{id: id, generation: from.generation, time: e.Time, figures: row[len(row)-len(figures):]}
}
