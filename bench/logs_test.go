package main

import (
	"errors"
	"regexp"
	"testing"
)

func TestEveryLogGivesBackItsLinesAndNoOthers(t *testing.T) {
	h, lines := &harness{dir: t.TempDir(), peers: regexp.MustCompile("")}, fixedLines(100, 2000)
	if err := h.withLogs(append(h.beside(defaultRing), limit), func(logs []openLog) error {
		for _, l := range logs {
			if _, err := appender(l, lines, true).turn(); err != nil {
				t.Error(l.kind.Name, err)
			}
			if err := errors.Join(l.Append(lines[1]), readBack(l, lines[:1])); !errors.Is(err, errReadBack) {
				t.Error(l.kind.Name, "passed with a wrong line:", err)
			}
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}
