package spool

import (
	"errors"
	"os"
	"strings"

	"github.com/reel/reel/ring/durable"
)

const (
	errorSuffix = ".error"
	// NudgeSuffix follows a sink's name in the file that Nudge touches.
	NudgeSuffix = ".nudge"
)

func (s Spool) writeNote(name, text string) error {
	f, _, err := durable.OpenRegular(s.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// Report leaves the current error of a part of the flusher, such as a sink, where
// Failures finds it. Nil clears it. A report that cannot be written shows as lag all the same.
func (s Spool) Report(source string, problem error) {
	if problem == nil {
		_ = os.Remove(s.path(source + errorSuffix))
		return
	}
	_ = s.writeNote(source+errorSuffix, problem.Error())
}

// Failures returns what the flusher's parts last could not get past, by their names.
func (s Spool) Failures() map[string]string {
	failures := map[string]string{}
	entries, _ := s.list(".")
	for _, entry := range entries {
		if source, ok := strings.CutSuffix(entry.Name(), errorSuffix); ok {
			if text, _ := s.readNote(entry.Name()); text != "" {
				failures[source] = text
			}
		}
	}
	return failures
}

// Nudge asks a running flusher to write to the sinks now.
func (s Spool) Nudge(sinks ...string) (err error) {
	for _, sink := range sinks {
		err = errors.Join(err, s.writeNote(sink+NudgeSuffix, ""))
	}
	return err
}
