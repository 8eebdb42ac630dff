package term

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Text returns text on one line, with Go escapes for whatever a terminal would act on.
func Escape(text string) string { return escape(text, strconv.IsPrint) }

// Block is Text for prose and output. It keeps line ends and tabs, every kind of
// space, and the joiners that emoji and some scripts are written with.
func EscapeBlock(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) bool {
		return strconv.IsGraphic(r) || r == '\n' || r == '\t' || r == '\u200c' || r == '\u200d'
	})
}

// Flat is Block on one line, with one space for each run of white space.
func Flat(text string) string { return EscapeBlock(strings.Join(strings.Fields(text), " ")) }

func escape(text string, keep func(rune) bool) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if keep(r) && (r != utf8.RuneError || size > 1) {
			b.WriteRune(r)
		} else {
			quoted := strconv.Quote(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return b.String()
}

// Size returns a count of bytes in binary units.
func Size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// Time returns t in the local zone, to the second.
func Time(t time.Time) string { return t.Local().Format(time.DateTime) }

// Count returns "1 frame" or "2 frames".
func Count[N int | int64 | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
