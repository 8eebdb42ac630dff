package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"

	"github.com/tidwall/gjson"
)

// span is a part of a line: a whole record, or bytes that are none.
type span struct {
	start, end int
	whole      bool
}

const jsonSpace = " \t\r\n"

// spans takes a line apart, in time that is linear in its length. It leaves out white space.
func spans(line []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		start := len(line) - len(bytes.TrimLeft(bytes.TrimPrefix(line, []byte(byteOrderMark)), jsonSpace))
		end := len(bytes.TrimRight(line, jsonSpace))
		if start < end && line[start] == '{' && IsValidJSON(line[start:end]) {
			yield(span{start, end, true})
			return
		}
		for debris := start; start < end; {
			record, next := nextRecord(line[:end], start, debris < start)
			start = next
			if !record.whole && start < end {
				continue
			} else if !record.whole {
				record.start = end
			}
			if debris < record.start && !yield(span{debris, record.start, false}) || record.whole && !yield(record) {
				return
			}
			start = end - len(bytes.TrimLeft(line[start:end], jsonSpace))
			debris = start
		}
	}
}

// nextRecord reads from start until the JSON there ends or breaks. It returns the
// record that it met, if any, and where to go on.
func nextRecord(line []byte, start int, afterDebris bool) (record span, next int) {
	end := start + 1
	if line[start] == '{' {
		decoder := json.NewDecoder(bytes.NewReader(line[start:]))
		err := decoder.Decode(new(skipped))
		end = start + int(decoder.InputOffset())
		if err == nil {
			rest := bytes.TrimLeft(line[end:], jsonSpace)
			first := !afterDebris && (len(rest) == 0 || rest[0] == '{' || rest[0] == 0 || hasRecordKeys(line[start:end]))
			return span{start, end, first || standsAlone(line, start, end)}, end
		}
		end = len(line)
		if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
			end = start + int(broken.Offset) - 1
		}
		// A record that follows a stub torn just before a value reads as that value.
		if open := openingOf(line[:end], start); open > start && IsValidJSON(line[open:end]) && standsAlone(line, open, end) {
			return span{open, end, true}, end
		}
	}
	// One that follows a stub torn inside a string breaks the JSON two bytes in.
	next = max(start+1, end-len(`{"`))
	if i := bytes.Index(line[next:], []byte(`{"`)); i >= 0 {
		return span{}, next + i
	}
	return span{}, len(line)
}

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// openingOf returns where the object that ends text begins, or -1 if that is not after floor.
func openingOf(text []byte, floor int) int {
	depth := 0
	quoted := false
	for i := len(text) - 1; i > floor && text[len(text)-1] == '}'; i-- {
		switch c := text[i]; {
		case c == '"':
			escapes := i - len(bytes.TrimRight(text[:i], `\`))
			quoted = quoted != (escapes%2 == 0)
		case quoted:
		case c == '}':
			depth++
		case c == '{' && depth == 1:
			return i
		case c == '{':
			depth--
		}
	}
	return -1
}

// standsAlone tells a record from an object that was nested in a damaged one.
func standsAlone(line []byte, start, end int) bool {
	rest := bytes.TrimLeft(line[end:], jsonSpace)
	return (len(rest) == 0 || rest[0] != ',' && rest[0] != ']' && rest[0] != '}') && hasRecordKeys(line[start:end])
}

// hasRecordKeys reports whether an object has the top-level keys of any agent's record. An object
// that was nested in a damaged record may pass for a dialect's own, so this is stricter than Identify.
func hasRecordKeys(text []byte) bool {
	has := objectOf(gjson.Parse(asString(text))).Has
	isLinked := has("parentUuid") && has("uuid")
	isChange := has("projectHash") || has("$set") || has("$rewindTo")
	isBookkeeping := has("sessionId") && !has("parentUuid") || has("leafUuid") || has("snapshot")
	isListed := has("payload") || has("id") && has("timestamp")
	return isLinked || isChange || has("type") && (isBookkeeping || isListed)
}
