package term

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Width returns how many columns a line takes.
func Width(line string) int { return uniseg.StringWidth(line) }

// Pad adds spaces to a line until it takes width columns.
func Pad(line string, width int) string { return line + strings.Repeat(" ", max(width-Width(line), 0)) }

// Cut ends a line with an ellipsis if it would take more than width columns.
func Cut(line string, width int) string {
	if fit(line, width) == len(line) {
		return line
	}
	return line[:fit(line, width-1)] + "…"
}

// Wrap breaks a line into parts of at most width columns, after a space where it can.
func Wrap(line string, width int) (parts []string) {
	for end := fit(line, width); 0 < end && end < len(line); end = fit(line, width) {
		if space := strings.LastIndexByte(line[:end], ' '); space > end/2 {
			end = space + 1
		}
		parts = append(parts, strings.TrimRight(line[:end], " "))
		line = line[end:]
	}
	return append(parts, line)
}

// fit returns the length in bytes of the characters that fit in width columns.
func fit(line string, width int) (end int) {
	for rest, state := line, -1; rest != ""; end = len(line) - len(rest) {
		var columns int
		_, rest, columns, state = uniseg.FirstGraphemeClusterInString(rest, state)
		if columns > width {
			break
		}
		width -= columns
	}
	return end
}

// Head returns at most the first n bytes of text, and no part of a character.
func Head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for floor := max(n-utf8.UTFMax+1, 0); n > floor && !utf8.RuneStart(text[n]); {
		n--
	}
	return text[:n]
}
