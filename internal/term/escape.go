package term

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Escape returns text on one line, with Go escapes for whatever a terminal would act on or would not show.
func Escape(text string) string { return escape(text, strconv.IsPrint) }

// EscapeBlock is Escape for prose and a program's output. It keeps line ends and tabs, and all that isProse.
func EscapeBlock(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) bool {
		return isProse(r) || r == '\n' || r == '\t'
	})
}

// Flat is EscapeBlock on one line, with one space for each run of white space.
func Flat(text string) string { return EscapeBlock(strings.Join(strings.Fields(text), " ")) }

// isProse reports whether r is visible, a space of any kind, or one of the joiners that emoji and some scripts are written with.
func isProse(r rune) bool { return strconv.IsGraphic(r) || r == '\u200c' || r == '\u200d' }

// isInvalid tells a byte that is not UTF-8 from a U+FFFD in the text, given what utf8.DecodeRune returned.
func isInvalid(r rune, size int) bool { return r == utf8.RuneError && size == 1 }

func escape(text string, keep func(rune) bool) string {
	var b strings.Builder
	b.Grow(len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if keep(r) && !isInvalid(r, size) {
			b.WriteRune(r)
		} else {
			quoted := strconv.Quote(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return b.String()
}
