package transcript

import (
	"bytes"
)

// FinishesLine reports whether text opens with the end of a record that began before
// it, as a [Provisional] frame does if the capture before it fell inside a line.
func FinishesLine(text []byte) bool {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	first = bytes.TrimSpace(first)
	return bytes.HasSuffix(first, []byte("}")) && !IsValidJSON(first)
}
