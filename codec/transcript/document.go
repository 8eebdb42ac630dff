package transcript

import (
	"bytes"
	"slices"
	"strings"
)

// IsDocument reports whether the transcript at path is one JSON document, and not lines.
func IsDocument(path string) bool { return strings.HasSuffix(path, ".json") }

// readDocument yields each element of the document's array of records as soon as it is whole,
// and the members before and after that array as a record each. It returns how many bytes it has used.
func (r *Reader) readDocument(text []byte, yield func(Line) bool) (used int) {
	more := true
	emit := func(record []byte, at int) {
		if !more || r.Dialect() != Unknown && !r.wants(record) {
			return
		}
		line := r.parse(rawValue{text: asString(record)}, r.offset+int64(at), IsValidJSON(record))
		more = !r.wants(record) || yield(line)
	}
	for used < len(text) {
		step := r.readMembers
		if r.inRecords {
			step = r.readElement
		}
		end, done := step(text, used, emit)
		if !done {
			break
		}
		used = end
	}
	return used
}

// readMembers reads from the start of the document up to its array of records, or from the end of that array to its own end.
func (r *Reader) readMembers(text []byte, start int, emit func([]byte, int)) (end int, done bool) {
	rest := bytes.TrimPrefix(text[start:], []byte(byteOrderMark))
	rest = bytes.TrimPrefix(rest, []byte("]"))
	first := len(text) - len(bytes.TrimLeft(rest, jsonSpace))
	if first == len(text) {
		return 0, false
	}
	// The byte at first is the document's brace, or what follows the array.
	members := first + 1
	asRecord := func(end int) []byte {
		return slices.Concat([]byte("{"), bytes.TrimRight(text[members:end], jsonSpace+","), []byte("}"))
	}
	if text[first] == '}' {
		return members, true
	}
	for at := members; ; {
		if elements, opens := recordsArrayAt(text, at); opens {
			emit(asRecord(at), first)
			r.inRecords = true
			return elements, true
		}
		next, found := nextDelimiter(text, at)
		if !found {
			return 0, false
		}
		if text[next] != ',' {
			emit(asRecord(next), first)
			return next + 1, true
		}
		at = next + 1
	}
}

// recordsArrayAt reports whether the member at that place is a dialect's array of records, and where its elements begin.
func recordsArrayAt(text []byte, at int) (elements int, opens bool) {
	for _, d := range dialects {
		splitter, splits := d.(DocumentSplitter)
		if !splits {
			continue
		}
		rest := text[at:]
		opens = true
		for _, token := range []string{`"` + splitter.RecordsKey() + `"`, ":", "["} {
			var found bool
			rest, found = bytes.CutPrefix(bytes.TrimLeft(rest, jsonSpace), []byte(token))
			opens = opens && found
		}
		if opens {
			return len(text) - len(rest), true
		}
	}
	return 0, false
}

func (r *Reader) readElement(text []byte, start int, emit func([]byte, int)) (end int, done bool) {
	next, found := nextDelimiter(text, start)
	if !found {
		return 0, false
	}
	element := bytes.TrimLeft(text[start:next], jsonSpace)
	if len(element) > 0 {
		emit(bytes.TrimRight(element, jsonSpace), next-len(element))
	}
	r.inRecords = text[next] == ','
	if text[next] == ']' { // left unused, it shows that a capture which ends here has not finished the document
		return next, true
	}
	return next + 1, true
}

// nextDelimiter finds the comma or the bracket that ends the JSON value or member at start.
func nextDelimiter(text []byte, start int) (at int, found bool) {
	depth := 0
	quoted := false
	for at = start; at < len(text); at++ {
		switch c := text[at]; {
		case quoted && c == '\\':
			at++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			return at, true
		case c == '}' || c == ']':
			depth--
		}
	}
	return 0, false
}

// nextElement returns where the next record begins in a document that is indented as the agents
// do it, or -1. It is for a reader that lacks what came before.
func nextElement(text []byte) int { return bytes.Index(text, []byte("\n    {")) }
