package term

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

// WriteJSON writes a value as one line of JSON, in one write. Whatever a terminal
// would act on is a \uXXXX escape, in a json.RawMessage too, so the value is unchanged.
func WriteJSON(out io.Writer, value any) error {
	text, err := marshal(value)
	if err != nil {
		return err
	}
	_, err = out.Write(jsonLine(text))
	return err
}

// marshal is json.Marshal without the escapes for HTML. The text ends in a newline.
func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.Bytes(), err
}

// jsonLine puts valid JSON on one line, and escapes what JSON allows in a string and a terminal
// would act on or hide: DEL, the C1 controls, the bidi controls, and all else that is not prose.
func jsonLine(text []byte) []byte {
	line := make([]byte, 0, len(text)+1)
	for {
		plain := plainBytes(text)
		line = append(line, text[:plain]...)
		text = text[plain:]
		if len(text) == 0 {
			return append(line, '\n')
		}
		r, size := utf8.DecodeRune(text)
		switch {
		case r < ' ':
			// In valid JSON this can only be white space between values.
		case isProse(r) && !isInvalid(r, size):
			line = append(line, text[:size]...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				line = fmt.Appendf(line, `\u%04x`, unit)
			}
		}
		text = text[size:]
	}
}

// plainBytes returns the length of the printable ASCII that text starts with.
func plainBytes(text []byte) int {
	for i, c := range text {
		if c < ' ' || c > '~' {
			return i
		}
	}
	return len(text)
}

// jsonObject returns a row as a line. It builds the object itself, to keep the columns in order.
func jsonObject(columns []Column, values []Value) []byte {
	object := []byte("{")
	for i, value := range values {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(object, jsonString(columns[i].Name)...)
		object = append(object, ':')
		object = append(object, jsonValue(value)...)
	}
	return jsonLine(append(object, '}'))
}

func jsonValue(value Value) []byte {
	text := []byte(value.Text)
	switch {
	case !value.Valid:
		return []byte("null")
	case !json.Valid(text): // NaN and the infinities
		return jsonString(value.Text)
	default:
		return text
	}
}

func jsonString(text string) []byte {
	quoted, _ := marshal(text) // a string cannot fail
	return quoted
}
