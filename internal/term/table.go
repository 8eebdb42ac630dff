package term

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	// sampleRows are held back to choose the widths. Later rows are printed as they come.
	sampleRows = 1000
	// maxPadding keeps one long cell from widening every row, where nothing is cut.
	maxPadding = 100
	// minWidth is as narrow as a column is cut to fit the screen.
	minWidth = 12
	gap      = "  "
)

type table struct {
	held [][]string
	// widths are nil until they are chosen.
	widths []int
}

func (w *RowWriter) tableRow(cells []Cell) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = "NULL"
		if cell.Valid {
			texts[i] = Escape(w.visible(cell.Text))
		}
	}
	w.table.held = append(w.table.held, texts)
	if w.table.widths != nil || len(w.table.held) > sampleRows {
		w.releaseTable()
	}
}

// visible drops what is far past the edge of the screen.
func (w *RowWriter) visible(text string) string {
	if limit := 32 * w.screen.Width; limit > 0 && len(text) > limit {
		return text[:limit]
	}
	return text
}

func (w *RowWriter) releaseTable() {
	t := &w.table
	if t.widths == nil {
		t.widths = w.chooseWidths()
		rule := make([]string, len(t.widths))
		for i, width := range t.widths {
			rule[i] = strings.Repeat("-", width)
		}
		t.held = slices.Insert(t.held, 1, rule)
	}
	for _, texts := range t.held {
		w.line(w.align(texts))
	}
	t.held = t.held[:0]
}

// chooseWidths narrows the widest columns until the table fits. Numbers are never cut.
func (w *RowWriter) chooseWidths() []int {
	widths := make([]int, len(w.columns))
	limit := maxPadding
	if w.screen.Width > 0 {
		limit = max(w.screen.Width, minWidth)
	}
	for _, texts := range w.table.held {
		for i, text := range texts {
			widths[i] = max(widths[i], uniseg.StringWidth(text))
		}
	}
	for ; ; limit-- {
		total := -len(gap)
		for i, c := range w.columns {
			if !c.Number {
				widths[i] = min(widths[i], limit)
			}
			total += widths[i] + len(gap)
		}
		if w.screen.Width == 0 || total <= w.screen.Width || limit == minWidth {
			return widths
		}
	}
}

func (w *RowWriter) align(texts []string) string {
	for i, text := range texts {
		width := w.table.widths[i]
		if w.screen.Width > 0 && !w.columns[i].Number {
			text = Cut(text, width)
		}
		padding := strings.Repeat(" ", max(width-uniseg.StringWidth(text), 0))
		switch {
		case w.columns[i].Number:
			text = padding + text
		case i < len(texts)-1:
			text += padding
		}
		texts[i] = text
	}
	return strings.Join(texts, gap)
}
