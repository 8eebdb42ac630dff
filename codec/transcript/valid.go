package transcript

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// maxJSONDepth is encoding/json's own limit.
const maxJSONDepth = 10000

// IsValidJSON is json.Valid, ten times as fast on transcripts and hooks' payloads, which are mostly long strings.
func IsValidJSON(text []byte) bool {
	var none *outline
	end := none.checkValue(text, skipSpace(text, 0), 0)
	return end >= 0 && skipSpace(text, end) == len(text)
}

func skipSpace[T string | []byte](text T, at int) int {
	for at < len(text) && text[at] <= ' ' && strings.IndexByte(jsonSpace, text[at]) >= 0 {
		at++
	}
	return at
}

func isAt[T string | []byte](text T, at int, c byte) bool { return at < len(text) && text[at] == c }

// checkValue returns where the value that begins at an offset ends, or -1 if it is not valid. So do the functions below.
func (o *outline) checkValue(text []byte, at, depth int) (end int) {
	if at >= len(text) {
		return -1
	}
	number := o.open(at)
	switch text[at] {
	case '"':
		end = checkString(text, at)
	case '{':
		end = o.checkItems(text, at, depth+1, '}')
	case '[':
		end = o.checkItems(text, at, depth+1, ']')
	case 't':
		end = checkWord(text, at, "true")
	case 'f':
		end = checkWord(text, at, "false")
	case 'n':
		end = checkWord(text, at, "null")
	default:
		end = checkNumber(text, at)
	}
	o.close(number, end)
	return end
}

// checkItems takes an object or an array.
func (o *outline) checkItems(text []byte, at, depth int, closer byte) int {
	if depth > maxJSONDepth {
		return -1
	}
	at = skipSpace(text, at+1)
	if isAt(text, at, closer) {
		return at + 1
	}
	for {
		if closer == '}' {
			at = o.checkKey(text, at)
			if at < 0 {
				return -1
			}
		}
		at = o.checkValue(text, at, depth)
		if at < 0 {
			return -1
		}
		at = skipSpace(text, at)
		if isAt(text, at, closer) {
			return at + 1
		}
		if !isAt(text, at, ',') {
			return -1
		}
		at = skipSpace(text, at+1)
	}
}

// checkKey also takes the colon, and the space after it.
func (o *outline) checkKey(text []byte, at int) int {
	if !isAt(text, at, '"') {
		return -1
	}
	number := o.open(at)
	at = checkString(text, at)
	o.close(number, at)
	if at < 0 {
		return -1
	}
	at = skipSpace(text, at)
	if !isAt(text, at, ':') {
		return -1
	}
	return skipSpace(text, at+1)
}

func checkString(text []byte, at int) int {
	for at++; ; {
		at = skipOrdinary(asString(text), at)
		if isAt(text, at, '"') {
			return at + 1
		}
		for at+8 <= len(text) {
			special := specialBytes(binary.LittleEndian.Uint64(text[at:]))
			if special != 0 {
				at += bits.TrailingZeros64(special) / 8
				break
			}
			at += 8
		}
		switch {
		case at >= len(text), text[at] < ' ':
			return -1
		case text[at] == '"':
			return at + 1
		case text[at] == '\\':
			at = checkEscape(text, at)
			if at < 0 {
				return -1
			}
		default:
			at++
		}
	}
}

// specialBytes sets the top bit of the first of eight bytes that is a quote, a backslash or a control character.
// It may set those of later bytes too.
func specialBytes(word uint64) uint64 {
	const ones = 0x0101010101010101
	quotes := word ^ ('"' * ones) - ones
	backslashes := word ^ ('\\' * ones) - ones
	controls := word - ' '*ones
	return (quotes | backslashes | controls) &^ word & (0x80 * ones)
}

func checkEscape(text []byte, at int) int {
	if at+1 >= len(text) {
		return -1
	}
	switch text[at+1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return at + 2
	case 'u':
		end := at + escapeBytes
		if end <= len(text) && strings.Trim(asString(text[at+2:end]), "0123456789abcdefABCDEF") == "" {
			return end
		}
	}
	return -1
}

func checkWord(text []byte, at int, word string) int {
	if !strings.HasPrefix(asString(text[at:]), word) {
		return -1
	}
	return at + len(word)
}

func checkNumber(text []byte, at int) int {
	if isAt(text, at, '-') {
		at++
	}
	if isAt(text, at, '0') {
		at++
	} else {
		at = checkDigits(text, at)
	}
	if at >= 0 && isAt(text, at, '.') {
		at = checkDigits(text, at+1)
	}
	if at < 0 || !isAt(text, at, 'e') && !isAt(text, at, 'E') {
		return at
	}
	at++
	if isAt(text, at, '+') || isAt(text, at, '-') {
		at++
	}
	return checkDigits(text, at)
}

func checkDigits(text []byte, start int) int {
	end := start
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	if end == start {
		return -1
	}
	return end
}
