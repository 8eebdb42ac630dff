package transcript

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// gjson looks at every byte of a value to find its end, and unescapes each string that it passes.
// The functions here find the ends of strings with the processor's vector instructions, and unescape only on request.
// They check little, so they suit text that is valid, or that gjson would be given unchecked.

// rawValue is a value that has not been parsed, and where it lies in its record.
type rawValue struct {
	text  string
	index int
	// isString is true if it is known to be one whole string.
	isString bool
	// node is its number in the outline, which is its record's or nil.
	node    int32
	outline *outline
}

func rawOf(value gjson.Result) rawValue { return rawValue{text: value.Raw, index: value.Index} }

func (v *rawValue) parse() gjson.Result {
	if v.isString {
		return gjson.Result{Type: gjson.String, Raw: v.text, Str: v.unquote(), Index: v.index}
	}
	result := gjson.Parse(v.text)
	result.Index = v.index
	return result
}

// str returns "" unless the value is a string.
func (v *rawValue) str() string {
	switch {
	case v.isString:
		return v.unquote()
	case isAt(v.text, 0, '"'):
		return v.parse().Str
	default:
		return ""
	}
}

func (v *rawValue) unquote() string {
	if v.outline == nil || len(v.text) < minKeptBytes {
		return unquote(v.text)
	}
	return v.outline.unquote(v.node)
}

// unquote returns the text of a JSON string. It is a part of quoted if nothing in it is escaped.
func unquote(quoted string) string {
	rest := quoted[1 : len(quoted)-1]
	at := strings.IndexByte(rest, '\\')
	if at < 0 {
		return rest
	}
	text := make([]byte, 0, len(rest))
	for ; at >= 0; at = strings.IndexByte(rest, '\\') {
		text = append(text, rest[:at]...)
		rest = rest[at:]
		if c := shortEscapes[rest[1]]; c != 0 {
			text = append(text, c)
			rest = rest[2:]
			continue
		}
		r, length := escapedRune(rest)
		if length == 0 {
			return gjson.Parse(quoted).Str
		}
		text = utf8.AppendRune(text, r)
		rest = rest[length:]
	}
	return asString(append(text, rest...))
}

// escapedRune reads the \uXXXX at the start of text, or two that are a pair. The length is 0 for anything else.
func escapedRune(text string) (r rune, length int) {
	first, ok := escapedUnit(text)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(first) {
		return first, escapeBytes
	}
	second, _ := escapedUnit(text[escapeBytes:])
	r = utf16.DecodeRune(first, second)
	if r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * escapeBytes
}

func escapedUnit(text string) (unit rune, ok bool) {
	if len(text) < escapeBytes || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	number, err := strconv.ParseUint(text[2:escapeBytes], 16, 16)
	return rune(number), err == nil
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// skipString returns where the string that begins at an offset ends, or -1.
func skipString(text string, at int) int {
	for {
		next := strings.IndexByte(text[at+1:], '"')
		if next < 0 {
			return -1
		}
		at += 1 + next
		unescaped := at
		for text[unescaped-1] == '\\' {
			unescaped--
		}
		if (at-unescaped)%2 == 0 {
			return at + 1
		}
	}
}

// skipValue returns where the value that begins at an offset ends, or -1.
func skipValue(text string, start int) int {
	depth := 0
	for at := start; at < len(text); {
		switch text[at] {
		case '"':
			at = skipString(text, at)
			if at < 0 || depth == 0 {
				return at
			}
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return at + 1
			}
			if depth < 0 {
				return at
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return at
			}
		}
		at++
	}
	return -1
}

// splitItems appends the members of an object, or the elements of an array, which have no keys.
// It reports false if the value is torn or has no such form.
func (v *rawValue) splitItems(items []member) (_ []member, ok bool) {
	if v.outline != nil {
		return v.outline.appendItems(items, v.node), true
	}
	text := v.text
	closer := byte(']')
	if text[0] == '{' {
		closer = '}'
	}
	at := skipSpace(text, 1)
	if isAt(text, at, closer) {
		return items, true
	}
	for {
		var key string
		if closer == '}' {
			key, at = splitKey(text, at)
			if at < 0 {
				return items, false
			}
		}
		end := skipValue(text, at)
		if end <= at {
			return items, false
		}
		items = append(items, member{key, rawValue{text: text[at:end], index: v.index + at, isString: text[at] == '"'}})
		at = skipSpace(text, end)
		if !isAt(text, at, ',') {
			return items, isAt(text, at, closer)
		}
		at = skipSpace(text, at+1)
	}
}

// splitKey returns the key at an offset and where its value begins, or -1.
func splitKey(text string, at int) (key string, value int) {
	if !isAt(text, at, '"') {
		return "", -1
	}
	end := skipString(text, at)
	if end < 0 {
		return "", -1
	}
	colon := skipSpace(text, end)
	if !isAt(text, colon, ':') {
		return "", -1
	}
	return unquote(text[at:end]), skipSpace(text, colon+1)
}
