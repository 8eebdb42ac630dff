package doctor

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reel/reel/codec/transcript"
)

func TestTheNotesOnUnknownTypesAreFewAndEscaped(t *testing.T) {
	var counts transcript.TypeCounts
	for i := range 10 {
		counts.Add(transcript.TypeCount{Agent: "claude", Version: "9\a", Type: fmt.Sprint("t", i, "\n"), Records: int64(i + 1)})
	}
	for _, version := range []string{"8", "7", "6", "5"} {
		counts.Add(transcript.TypeCount{Agent: "claude", Version: version, Type: "old", Records: 1})
	}
	counts.Add(transcript.TypeCount{Agent: "gemini", Type: "$move", Records: 2})
	var found Findings
	found.noteUnknownTypes(counts)
	want := []string{
		`Reel does not know 55 records from Claude Code 9\a: t9\n (10), t8\n (9), t7\n (8), t6\n (7), t5\n (6), t4\n (5), t3\n (4), t2\n (3), ` +
			"and 2 other types.",
		"Reel does not know 1 record from Claude Code 8: old (1).",
		"Reel does not know 1 record from Claude Code 7: old (1).",
		"Reel does not know 2 records from Gemini CLI: $move (2).",
		`Other versions wrote 2 records that Reel does not know. "reel doctor --json" lists them.`,
	}
	got := found.Notes().Strings()
	if len(got) != len(found) || !slices.Equal(got[:len(got)-1], want) {
		t.Errorf("got %q", found.Strings())
	}
}
