package socket

import (
	"bytes"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const escapeBytes = len(`\u0000`)

// checkText refuses JSON that encoding/json would quietly mend with U+FFFD.
func checkText(body []byte) error {
	for at := 0; at < len(body); {
		r, size := utf8.DecodeRune(body[at:])
		bad := r == utf8.RuneError && size == 1
		if r == '\\' {
			size = 2
			r = escapedRune(body[at:])
			if utf16.IsSurrogate(r) {
				size = 2 * escapeBytes
				bad = utf16.DecodeRune(r, escapedRune(body[at+escapeBytes:])) == unicode.ReplacementChar
			}
		}
		if bad {
			return invalid.errorf("line %d is not UTF-8, or has half of a surrogate pair; send UTF-8, and other bytes in payload_base64", lineAt(body, at))
		}
		at += size
	}
	return nil
}

// escapedRune returns 0 unless text starts with a \u escape.
func escapedRune(text []byte) rune {
	if len(text) < escapeBytes || !bytes.HasPrefix(text, []byte(`\u`)) {
		return 0
	}
	code, _ := strconv.ParseUint(string(text[2:escapeBytes]), 16, 16)
	return rune(code)
}

func lineAt(body []byte, offset int) int { return 1 + bytes.Count(body[:offset], []byte("\n")) }
