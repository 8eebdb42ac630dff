package render

import (
	"cmp"
	"io"
	"regexp"

	"github.com/reel/reel/internal/index"
	"github.com/reel/reel/internal/term"
)

const (
	minKindWidth, maxKindWidth = 7, 12
	// minContextWidth is the room around the widest match that is worth more than the kind and the time.
	minContextWidth = 8
)

var whiteSpace = regexp.MustCompile(`\s+`)

// WriteHits writes a line for each hit, to fit the screen. The match is the last thing to be cut.
// A session goes by its entry in prefixes, or else by its whole id.
func WriteHits(output io.Writer, screen term.Screen, hits []index.Hit, prefixes map[string]string) error {
	excerpts := make([]term.Cell, len(hits))
	matchWidth := 0
	for i, hit := range hits {
		excerpts[i] = excerptOf(hit, screen)
		matchWidth = max(matchWidth, term.Width(term.EscapeBlock(excerpts[i].Text)))
	}
	session := term.Column{}
	when := term.Column{Drop: 2}
	kind := term.Column{Cut: term.CutEnd, MinWidth: minKindWidth, Drop: 1}
	excerpt := term.Column{Cut: term.CutEnd, MinWidth: matchWidth + minContextWidth}
	if screen.Width > 0 {
		kind.MaxWidth = maxKindWidth
	}
	marks := map[bool]string{true: supersededMark}
	table := term.NewTable(output, screen, session, when, kind, term.Column{}, excerpt)
	for i, hit := range hits {
		table.StyledRow(
			term.Cell{Text: cmp.Or(prefixes[hit.Session], hit.Session, "-"), Style: term.Cyan},
			term.Cell{Text: term.Time(hit.Time)},
			term.Cell{Text: term.Pad(cmp.Or(hit.Tool, string(hit.Kind)), minKindWidth)},
			term.Cell{Text: marks[hit.Superseded], Style: term.Yellow},
			excerpts[i],
		)
	}
	return table.Flush()
}

func excerptOf(hit index.Hit, screen term.Screen) term.Cell {
	oneLine := func(text string) string { return whiteSpace.ReplaceAllString(text, " ") }
	match := oneLine(hit.Match)
	if !screen.Colour {
		match = "«" + match + "»"
	}
	return term.Cell{Before: oneLine(hit.Before), Text: match, Style: term.BoldRed, After: oneLine(hit.After)}
}
