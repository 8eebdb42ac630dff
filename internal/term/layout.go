package term

import (
	"cmp"
	"slices"
)

const (
	defaultMinWidth = 12
	// maxPadding keeps one long cell from widening every row, where the screen has no width and nothing is cut.
	maxPadding = 100
)

// layout is how a table's rows are printed: as lines or as records.
type layout struct {
	// widths has 0 for a column that lines leave out.
	widths []int

	records bool
	// nameWidth is the room for the names in a record.
	nameWidth int
}

// span is how narrow and how wide a column can be.
type span struct{ least, most int }

// chooseLayout takes the width of each column's widest cell.
func chooseLayout(columns []Column, cellWidths []int, screenWidth int) *layout {
	spans := make([]span, len(columns))
	for i, column := range columns {
		spans[i] = column.span(cellWidths[i])
	}
	if screenWidth == 0 {
		widths := make([]int, len(spans))
		for i, s := range spans {
			widths[i] = min(s.most, cmp.Or(columns[i].MaxWidth, maxPadding))
		}
		return &layout{widths: widths}
	}

	fits := func() bool { return lineWidth(widthsUpTo(spans, 0)) <= screenWidth }
	for _, i := range dropOrder(columns) {
		if !fits() {
			spans[i] = span{}
		}
	}
	switch {
	case fits():
	case hasHeader(columns):
		return recordLayout(columns, screenWidth)
	default:
		for i, column := range columns {
			if column.Cut != CutNever {
				spans[i].least = min(spans[i].least, 1)
			}
		}
	}
	return &layout{widths: share(spans, screenWidth)}
}

// span lets a long name be cut even where the cells may not be.
func (c Column) span(cellWidth int) span {
	most := max(cellWidth, Width(c.Name))
	if c.Cut != CutNever && c.MaxWidth > 0 {
		most = min(most, c.MaxWidth)
	}
	least := min(most, cmp.Or(c.MinWidth, defaultMinWidth))
	if c.Cut == CutNever {
		least = max(least, cellWidth)
	}
	return span{least, most}
}

// share narrows the widest columns until the line fits, and gives what is then left over to the last of them.
func share(spans []span, screenWidth int) []int {
	limit := screenWidth
	for limit > 0 && lineWidth(widthsUpTo(spans, limit)) > screenWidth {
		limit--
	}
	widths := widthsUpTo(spans, limit)
	spare := screenWidth - lineWidth(widths)
	for i, s := range slices.Backward(spans) {
		if spare > 0 && widths[i] < s.most {
			widths[i]++
			spare--
		}
	}
	return widths
}

// widthsUpTo makes each column as near to limit as its span allows.
func widthsUpTo(spans []span, limit int) []int {
	widths := make([]int, len(spans))
	for i, s := range spans {
		widths[i] = max(s.least, min(s.most, limit))
	}
	return widths
}

func lineWidth(widths []int) int {
	total := -len(gap)
	for _, width := range widths {
		if width > 0 {
			total += width + len(gap)
		}
	}
	return total
}

// dropOrder returns the indexes of the columns that may be dropped.
func dropOrder(columns []Column) []int {
	var order []int
	for i, column := range columns {
		if column.Drop > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(columns[a].Drop, columns[b].Drop) })
	return order
}

func recordLayout(columns []Column, screenWidth int) *layout {
	nameWidth := 0
	for _, column := range columns {
		nameWidth = max(nameWidth, Width(column.Name))
	}
	return &layout{records: true, nameWidth: min(nameWidth, screenWidth/2)}
}

func hasHeader(columns []Column) bool {
	return slices.ContainsFunc(columns, func(c Column) bool { return c.Name != "" })
}
