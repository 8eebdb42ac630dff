package term

// maxBytesPerColumn is more than any real text takes to fill one column of the screen.
const maxBytesPerColumn = 32

// Cell is untrusted text in a table.
type Cell struct {
	Text  string
	Style Style
	// Before and After are context around Text, as around a match. They have no style, and are cut before Text is.
	Before, After string
}

// escaped also drops what is far past the edge of the screen, so that a cell of many megabytes costs no more than a short one.
func (c Cell) escaped(cutting Cutting, screenWidth int) Cell {
	if cutting == CutNever {
		return Cell{Text: Escape(c.Text), Style: c.Style, Before: Escape(c.Before), After: Escape(c.After)}
	}
	limitBytes := maxBytesPerColumn * screenWidth
	if limitBytes > 0 && cutting == CutStart {
		c.Text = tail(c.Text, limitBytes)
	} else if limitBytes > 0 {
		c.Text = Head(c.Text, limitBytes)
	}
	return Cell{Text: escape(c.Text, isProse), Style: c.Style, Before: escape(c.Before, isProse), After: escape(c.After, isProse)}
}

func (c Cell) width() int { return Width(c.Before) + Width(c.Text) + Width(c.After) }

// cut gives Text the room that it needs. The two sides share the rest, and each takes what the other leaves.
func (c Cell) cut(cutting Cutting, width int) Cell {
	switch cutting {
	case CutNever:
		return c
	case CutStart:
		c.Text = cutStart(c.Text, width)
	case CutEnd:
		c.Text = Cut(c.Text, width)
	}
	room := width - Width(c.Text)
	c.Before = cutStart(c.Before, max(room/2, room-Width(c.After)))
	c.After = Cut(c.After, room-Width(c.Before))
	return c
}

func (c Cell) painted(screen Screen) string {
	return c.Before + screen.Paint(c.Style, c.Text) + c.After
}
