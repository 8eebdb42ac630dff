package term

import (
	"os"
	"slices"
	"testing"
)

func TestBlockEscapesOnlyWhatATerminalActsOn(t *testing.T) {
	if got, want := EscapeBlock("a\r\n\tb\u00a0👩\u200d💻\x1b[2J\u009b\u202e\xff\r"), "a\n\tb\u00a0👩\u200d💻"+`\x1b[2J\u009b\u202e\xff\r`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWidthsAreInColumns(t *testing.T) {
	if got := []string{Cut("日本語です", 6), Cut("abc", 3), Pad("日本", 5), Head("aé", 2)}; !slices.Equal(got, []string{"日本…", "abc", "日本 ", "a"}) {
		t.Errorf("%q", got)
	}
	if got := Wrap("three four abcdefghijk 日本語", 8); !slices.Equal(got, []string{"three", "four abc", "defghijk", " 日本語"}) {
		t.Errorf("%q", got)
	}
}

func TestOnlyATerminalHasColour(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip("needs a pseudo-terminal:", err)
	}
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
