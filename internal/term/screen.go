package term

import (
	"os"
	"strconv"

	"golang.org/x/term"
)

// Screen is where output goes. The zero value is a file or a pipe.
type Screen struct {
	Terminal bool
	Colour   bool
	// Width is in columns, or 0 if lines may be of any length.
	Width int
}

// ScreenOf describes a file. Only a terminal has colour, and not with NO_COLOR or
// TERM=dumb. COLUMNS gives a width to whatever has none of its own.
func ScreenOf(file *os.File) Screen {
	s := Screen{Terminal: term.IsTerminal(int(file.Fd()))}
	s.Colour = s.Terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	s.Width, _, _ = term.GetSize(int(file.Fd()))
	if s.Width <= 0 {
		columns, _ := strconv.Atoi(os.Getenv("COLUMNS"))
		s.Width = max(columns, 0)
	}
	return s
}

// Style is a look that every terminal's palette has.
type Style string

// The styles.
const (
	Normal  Style = ""
	Bold    Style = "1"
	Faint   Style = "2"
	Red     Style = "31"
	BoldRed Style = "1;31"
	Green   Style = "32"
	Yellow  Style = "33"
	Blue    Style = "1;34"
	Magenta Style = "35"
	Cyan    Style = "36"
)

// Paint returns text, which must already be escaped, in a style if the screen has colour.
func (s Screen) Paint(style Style, text string) string {
	if !s.Colour || style == Normal || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
