package term

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// jsonRow prints an object on one line.
func (w *RowWriter) jsonRow(cells []Cell) {
	members := make([]string, len(cells))
	for i, cell := range cells {
		value := cell.Text
		if !cell.Valid {
			value = "null"
		} else if !json.Valid([]byte(value)) { // NaN and the infinities
			value = jsonString(value)
		}
		members[i] = jsonString(w.columns[i].Name) + ":" + value
	}
	w.line(printable("{" + strings.Join(members, ",") + "}"))
}

func jsonString(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

// printable escapes what JSON allows and a terminal would act on. In valid JSON,
// a control character below the space can only be white space between values.
func printable(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		switch {
		case r < ' ':
		case strconv.IsPrint(r):
			b.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&b, `\u%04x`, unit)
			}
		}
	}
	return b.String()
}
