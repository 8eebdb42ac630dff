package term

import (
	"encoding/csv"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAnyCSVIsInertOnATerminalAndExactElsewhere(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	columns := make([]Column, 2)
	for range 2000 {
		text := hostileText(random)
		values := []Value{{Text: "a" + text, Valid: true}, {Text: text, Valid: true}}
		if line := csvRow(Screen{Terminal: true}, columns, values); actsOnATerminal(line) {
			t.Fatalf("a terminal gets %q", line)
		}
		fields, err := csv.NewReader(strings.NewReader(csvRow(Screen{}, columns, values))).Read()
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		want := strings.ReplaceAll(text, "\r\n", "\n") // as Go's reader does to any field
		if fields[0] != "a"+want || strings.TrimLeft(fields[1], "'") != strings.TrimLeft(want, "'") {
			t.Fatalf("%q comes back as %q", text, fields)
		}
	}
}
