package transcript

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The functions here change one value of a record, and keep all its other bytes.

// lookup follows keys down from the top. Of keys that repeat, the last counts, as in the agents.
func lookup(text []byte, keys ...string) gjson.Result {
	value := gjson.Parse(asString(text))
	for _, key := range keys {
		value = objectOf(value).Get(key)
	}
	return value
}

func replaceValue(text []byte, old gjson.Result, raw string) []byte {
	if !old.Exists() {
		return text
	}
	return slices.Concat(text[:old.Index], []byte(raw), text[old.Index+len(old.Raw):])
}

// link returns a uuid as JSON, which is null for none.
func link(uuid string) string {
	if uuid == "" {
		return "null"
	}
	return jsonOf(uuid)
}

// jsonOf is for strings and lists of them, which always have an encoding.
func jsonOf(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// mapElements replaces each element of an array with what change returns, or
// removes it for "". It reports how many are left.
func mapElements(text []byte, array gjson.Result, change func(gjson.Result) string) (_ []byte, left int) {
	var elements []string
	changed := false
	eachElement(array, func(element gjson.Result) {
		raw := change(element)
		changed = changed || raw != element.Raw
		if raw != "" {
			elements = append(elements, raw)
		}
	})
	if !changed {
		return text, len(elements)
	}
	return replaceValue(text, array, "["+strings.Join(elements, ",")+"]"), len(elements)
}

// wellFormed puts U+FFFD in the place of bytes that are not UTF-8, and of lone surrogates.
func wellFormed(text []byte) []byte {
	text = bytes.ToValidUTF8(text, []byte("\ufffd")) // always a copy
	for at := nextLoneSurrogate(text, 0); at >= 0; at = nextLoneSurrogate(text, at) {
		copy(text[at:], `\ufffd`)
	}
	return text
}
