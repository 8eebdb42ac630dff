package term

import (
	"os"
	"testing"

	"github.com/creack/pty"
)

func TestOnlyATerminalHasColour(t *testing.T) {
	controller, terminal, err := pty.Open()
	if err != nil {
		t.Skip("needs a pseudo-terminal:", err)
	}
	defer controller.Close()
	defer terminal.Close()
	reader, pipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer pipe.Close()
	for _, test := range []struct {
		file           *os.File
		noColour, term string
		want           bool
	}{{terminal, "", "xterm", true}, {terminal, "1", "xterm", false}, {terminal, "", "dumb", false}, {pipe, "", "xterm", false}} {
		t.Setenv("NO_COLOR", test.noColour)
		t.Setenv("TERM", test.term)
		if painted := ScreenOf(test.file).Paint(Red, "x") != "x"; painted != test.want {
			t.Errorf("%s with NO_COLOR=%s TERM=%s: colour is %v", test.file.Name(), test.noColour, test.term, painted)
		}
	}
}
