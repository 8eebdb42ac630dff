package transcript

import (
	"iter"
	"strings"
)

// Token is a key of a JSON text, or one of its values that is neither an object nor an array.
type Token struct {
	// Raw is as written, so a string has its quotes and escapes.
	Raw   string
	IsKey bool
	// Member is the key of a value in an object, as written but without its quotes.
	Member string
	// Depth counts the objects and arrays around it.
	Depth int

	// unescaped is its text, if a dialect has read that already.
	unescaped string
}

// IsString is true of keys too.
func (t Token) IsString() bool { return t.Raw[0] == '"' }

// Text returns a string's text, or any other value as it is written.
func (t Token) Text() string {
	switch {
	case t.unescaped != "":
		return t.unescaped
	case t.IsString():
		return unquote(t.Raw)
	default:
		return t.Raw
	}
}

// IsContainer reports whether text is one valid JSON object or array.
func IsContainer(text string) bool {
	at := skipSpace(text, 0)
	return (isAt(text, at, '{') || isAt(text, at, '[')) && IsValidJSON(asBytes(text))
}

// Tokens is [Tokenize] for a line that is not Damaged, and is mostly quicker.
func (l *Line) Tokens() iter.Seq[Token] {
	if l.outline == nil {
		return Tokenize(asString(l.Text))
	}
	return func(yield func(Token) bool) { l.outline.yieldTokens(0, 1, yield) }
}

// Tokenize reads a valid object or array in one pass, however deep it is.
func Tokenize(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		var t Token
		for at := 0; at < len(text); {
			end := at + 1
			switch text[at] {
			case '{', '[':
				t.Depth++
				t.Member = ""
			case '}', ']':
				t.Depth--
				t.Member = ""
			case ',', ':', ' ', '\t', '\r', '\n':
			default:
				end = skipValue(text, at)
				if end <= at {
					return
				}
				t.Raw = text[at:end]
				t.IsKey = t.IsString() && isAt(text, skipSpace(text, end), ':')
				if !yield(t) {
					return
				}
				if t.IsKey {
					t.Member = t.Raw[1 : len(t.Raw)-1]
				}
			}
			at = end
		}
	}
}

// IsAPIID reports whether a word is, or begins, an id such as APIs give to messages and calls: "req_011CX9rRom7h".
func IsAPIID(word string) bool {
	const minRandomBytes = 8
	at := strings.LastIndexByte(word, '_')
	random := word[at+1:]
	if at <= 0 || len(random) < minRandomBytes || strings.Contains(word, " ") {
		return false
	}
	hasDigit := strings.ContainsAny(random, "0123456789")
	isNumber := strings.Trim(random, "0123456789") == ""
	return hasDigit && !isNumber && !strings.ContainsFunc(random, isForeignInID)
}
