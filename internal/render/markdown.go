package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/term"
)

const markdownLines = 24

type markdownWriter struct {
	Document
	*bufio.Writer
}

// Markdown has recorded text only in code blocks and code spans. A subagent is a block quote.
func (d Document) Markdown(output io.Writer) error {
	w := markdownWriter{d, bufio.NewWriter(output)}
	fmt.Fprintf(w, "# %s\n\n", code(d.title()))
	for _, f := range d.facts() {
		if f.Recorded {
			f.Value = code(f.Value)
		}
		fmt.Fprintf(w, "- %s: %s\n", f.Name, f.Value)
	}
	w.thread("", &d.Session.Thread)
	return w.Flush()
}

func (w markdownWriter) thread(margin string, t *session.Thread) {
	for _, it := range t.Items {
		s := w.step(it, markdownLines)
		if it.Kind != session.Subagent {
			w.paragraph(margin, markdownHeading(s))
		}
		if s.Subject != "" && !s.Repeats {
			w.paragraph(margin, code(s.Subject))
		}
		if s.Body != "" {
			w.paragraph(margin, transcript.Quote(s.Body))
		}
		if it.Subagent != nil {
			fmt.Fprintf(w, "%s\n%s> **Subagent** %s\n", strings.TrimSpace(margin), margin, code(oneLine(it.Subagent.Name, maxLabelBytes)))
			w.thread(margin+"> ", it.Subagent)
		}
		if s.Output != "" {
			w.paragraph(margin, "Result:")
			w.paragraph(margin, transcript.Quote(s.Output))
		}
	}
}

func markdownHeading(s step) string {
	heading := "### " + s.Label
	switch s.Kind {
	case transcript.Prompt, transcript.Boundary:
		heading = "## " + s.Label
	case transcript.Call:
		heading = "#### " + code(s.Label)
	}
	if !s.Time.IsZero() {
		heading += " · " + term.Time(s.Time)
	}
	if s.Outcome != "" {
		heading += " · " + s.Outcome
	}
	return heading
}

func (w markdownWriter) paragraph(margin, text string) {
	fmt.Fprintln(w, strings.TrimSpace(margin))
	for line := range strings.Lines(text) {
		fmt.Fprintln(w, margin+strings.TrimSuffix(line, "\n"))
	}
}

// code returns a line as a code span that nothing in it can end.
func code(line string) string {
	fence := "`"
	for strings.Contains(line, fence) {
		fence += "`"
	}
	if len(fence) > 1 || line == "" {
		line = " " + line + " "
	}
	return fence + line + fence
}
