package load

import (
	"slices"
	"testing"
)

func TestAnAuditRefusesALineThatIsEarlyRepeatedOrChanged(t *testing.T) {
	w := NewWriter(7)
	first := slices.Clone(w.Line())
	w.Advance()
	second, audit := w.Line(), Audit{}
	changed := slices.Concat(second[:500], []byte("?"), second[501:])
	for i, step := range []struct {
		line []byte
		good bool
	}{{second, false}, {first, true}, {NewWriter(8).Line(), true}, {first, false}, {changed, false}, {second[:9], false}, {second, true}} {
		if err := audit.Check(step.line); (err == nil) != step.good {
			t.Error(i, err)
		}
	}
}
