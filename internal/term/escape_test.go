package term

import (
	"testing"
)

func TestEscapeBlockEscapesOnlyWhatATerminalActsOn(t *testing.T) {
	if got, want := EscapeBlock("a\r\n\tb\u00a0👩\u200d💻\x1b[2J\u009b\u202e\xff\r"), "a\n\tb\u00a0👩\u200d💻"+`\x1b[2J\u009b\u202e\xff\r`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
