package term

import (
	"math/rand/v2"
	"strings"
	"unicode"
	"unicode/utf8"
)

var hostilePieces = []string{
	"word", " ", `"`, `\`, `\u001b`, ",", "=", "<&>", "\n", "\r\n", "\t", "\x1b[2J", "\x1b]0;title\a", "\x7f", "\u009b2J",
	"\u061c", "\u200f", "\u202e", "\u2066", "\u2028", "\U000e0041", "\ufffd", "\x9b", "\xe2\x80", "日本語", "e\u0301", "👩\u200d💻", "🇯🇵", "❤\ufe0f",
}

// hostileText mixes hostilePieces with every control character and with characters of any kind.
func hostileText(random *rand.Rand) string {
	var text strings.Builder
	for range random.IntN(12) {
		switch random.IntN(6) {
		case 0:
			text.WriteRune(random.Int32N(0xa0))
		case 1:
			text.WriteRune(random.Int32N(0x20000))
		default:
			text.WriteString(hostilePieces[random.IntN(len(hostilePieces))])
		}
	}
	return text.String()
}

// actsOnATerminal goes by Unicode's tables, and not by the rules under test.
func actsOnATerminal(line string) bool {
	isControl := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) }
	return !utf8.ValidString(line) || strings.ContainsFunc(line, isControl)
}
