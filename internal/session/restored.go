package session

import (
	"bytes"
	"strings"
)

// EachLine passes visit the lines of a recorded transcript, each valid until the next.
// A chat that Gemini CLI saved as one document gives a line for each message.
func EachLine(catalog *Catalog, plan Plan, visit func(line []byte)) error {
	w := lineWriter{visit: visit, holding: strings.HasSuffix(plan.Transcript.Path, ".json")}
	if err := catalog.WriteTo(&w, plan); err != nil {
		return err
	}
	lines := w.rest
	if w.holding {
		if chat, ok := objectOf(string(lines)); ok && chat.Get("messages").IsArray() {
			lines = nil
			for _, message := range chat.Get("messages.@ugly").Array() {
				lines = append(append(lines, message.Raw...), '\n')
			}
		}
	}
	for line := range bytes.Lines(lines) {
		visit(line)
	}
	return nil
}

type lineWriter struct {
	visit   func([]byte)
	holding bool
	rest    []byte
}

func (w *lineWriter) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		w.rest = append(w.rest, line...)
		if !w.holding && line[len(line)-1] == '\n' {
			w.visit(w.rest)
			w.rest = w.rest[:0]
		}
	}
	return len(text), nil
}
