package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/conversation"
	"github.com/reel/reel/internal/plain"
)

const (
	textLines = 6
	// minWrapWidth holds however narrow the screen or deep the subagent.
	minWrapWidth = 20
)

var labelStyles = map[transcript.Kind]plain.Style{
	transcript.Prompt: plain.Blue, transcript.Reply: plain.Green, transcript.Call: plain.Cyan, transcript.Injected: plain.Faint,
	transcript.Failure: plain.Red, transcript.Result: plain.Yellow, transcript.Boundary: plain.Yellow, transcript.Rewind: plain.Yellow,
}

type textWriter struct {
	Document
	*bufio.Writer
	screen plain.Screen
	day    string
}

// Text writes for a terminal or a pipe. Recorded text is always indented, so none passes for a heading.
func (d Document) Text(output io.Writer, screen plain.Screen) error {
	w := textWriter{Document: d, Writer: bufio.NewWriter(output), screen: screen}
	w.block("", plain.Bold, d.title())
	for _, f := range d.facts() {
		w.hanging("", plain.Pad(f.Name, 9), plain.Faint, f.Value)
	}
	w.thread("", &d.Conversation.Thread)
	return w.Flush()
}

func (w *textWriter) thread(margin string, t *conversation.Thread) {
	for _, it := range t.Items {
		if day := it.Time.Local().Format(time.DateOnly); day != w.day && !it.Time.IsZero() {
			w.day = day
			w.block(margin, plain.Normal, "")
			w.block(margin, plain.Faint, "── "+day+" ──")
		}
		w.block(margin, plain.Normal, "")
		w.item(margin, w.step(it, textLines))
	}
}

func (w *textWriter) item(margin string, s step) {
	if s.Kind == transcript.Injected && !w.Full { // a line is enough for what nobody typed
		s.Body = ""
	} else if s.Repeats {
		s.Subject = ""
	}
	if s.Kind != conversation.Subagent {
		w.heading(margin, s)
	}
	switch {
	case s.Body == "":
	case s.Kind == transcript.Call && !s.Repeats:
		w.block(margin+"  ", plain.Faint, s.Body)
	default:
		w.block(margin+"  ", plain.Normal, s.Body)
	}
	if t := s.Subagent; t != nil {
		w.block(margin, plain.Magenta, strings.TrimSuffix(fmt.Sprintf("  ┏ Subagent %s: %s", oneLine(t.Name, maxLabelBytes), tally(t)), ": "))
		w.thread(margin+"  ┃ ", t)
		w.block(margin, plain.Magenta, "  ┗")
	}
	if s.Output != "" && s.Failed() {
		w.block(margin+"  │ ", plain.Red, s.Output)
	} else if s.Output != "" {
		w.block(margin+"  │ ", plain.Normal, s.Output)
	}
}

func (w *textWriter) heading(margin string, s step) {
	label := s.Label
	if !s.Time.IsZero() {
		label = s.Time.Local().Format(time.TimeOnly) + " " + label
	}
	if s.Outcome != "" {
		label += " (" + s.Outcome + ")"
	}
	style := labelStyles[s.Kind]
	if s.Failed() {
		style = plain.Red
	}
	switch {
	case s.Subject == "":
		w.block(margin, style, label)
	case w.screen.Width == 0 || plain.Width(margin+label+"  "+s.Subject) <= w.screen.Width:
		w.hanging(margin, label+"  ", style, s.Subject)
	default:
		w.block(margin, style, label)
		w.block(margin+"  ", plain.Normal, s.Subject)
	}
}

// hanging writes a line after a label, and what does not fit under its own start.
func (w *textWriter) hanging(margin, label string, style plain.Style, line string) {
	for _, part := range w.wrap(margin+label, line) {
		fmt.Fprintln(w, w.screen.Paint(plain.Faint, margin)+w.screen.Paint(style, label)+part)
		label = plain.Pad("", plain.Width(label))
	}
}

func (w *textWriter) block(margin string, style plain.Style, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" {
			fmt.Fprintln(w, w.screen.Paint(plain.Faint, strings.TrimRight(margin, " ")))
			continue
		}
		for _, part := range w.wrap(margin, line) {
			fmt.Fprintln(w, w.screen.Paint(plain.Faint, margin)+w.screen.Paint(style, part))
		}
	}
}

func (w *textWriter) wrap(margin, line string) []string {
	if w.screen.Width == 0 {
		return []string{line}
	}
	return plain.Wrap(strings.ReplaceAll(line, "\t", "    "), max(w.screen.Width-plain.Width(margin), minWrapWidth))
}
