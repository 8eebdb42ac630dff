package render

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

const (
	// looseWidth is for the text where no screen sets a width, and minWidth for where one is too narrow.
	looseWidth, minWidth = 160, 20
	labelWidth           = 12
	sessionBytes         = 8
	// speechLines is how many lines of a terminal a prompt or reply may take.
	speechLines = 4
	// maxTextBytes is more than any screen shows of one thing.
	maxTextBytes = 4096
	// maxOpenCalls bounds the memory for calls whose results never come.
	maxOpenCalls = 1 << 14
)

type look struct {
	label string
	style term.Style
}

// looks has the kinds of entry that are shown.
var looks = map[transcript.Kind]look{
	transcript.Prompt: {"user", term.Blue}, transcript.Reply: {"assistant", term.Green}, transcript.Failure: {"error", term.Red},
	transcript.Call: {"", term.Cyan}, transcript.Result: {"  result", term.Faint},
	transcript.Boundary: {"compaction", term.Yellow}, transcript.Summary: {"summary", term.Yellow},
	transcript.Rewind: {"rewind", term.Yellow},
}

type readable struct {
	screen    term.Screen
	assembler transcript.Assembler
	deduper   session.Deduper
	// files has the ids of the transcripts that have been named.
	files map[string]bool
	// tools has the tool of each call that waits for its result.
	tools      map[string]string
	day        string
	everyFrame bool
	// wrote is true once the frame at hand has a line.
	wrote bool
}

// Readable returns a format that writes a line for each thing said or called, once,
// though a hook and then a transcript tell of it. Any other event gets a line too.
// With everyFrame, so does one that has only repeats or bookkeeping.
func Readable(screen term.Screen, everyFrame bool) Format {
	r := &readable{screen: screen, everyFrame: everyFrame, tools: map[string]string{}, files: map[string]bool{}}
	return r.event
}

func (r *readable) event(w *bufio.Writer, log *store.Log, e *codec.Event) error {
	r.wrote = false
	when, _ := transcript.TimeOf(e)
	location, inFile := transcript.LocationOf(e)
	if inFile && location.Start.Offset == 0 && !r.files[location.Transcript] {
		r.files[strings.Clone(location.Transcript)] = true
		r.write(w, e, when, look{"file", term.Faint}, location.Path, 1)
	}
	hasEntries := false
	var hookGist string
	r.assembler.Before = session.BeforeIn(*log)
	err := r.assembler.Read(e, func(line *transcript.Line) {
		for i := range line.Entries {
			if _, shown := looks[line.Entries[i].Kind]; shown {
				r.entry(w, e, line, &line.Entries[i])
				hasEntries = true
			}
		}
		if !hasEntries && line.FromHook() {
			hookGist = line.HookGist()
		}
	})
	if err != nil {
		return err
	}
	gist := hookGist
	if e.Scope != codec.ScopeHook || gist == "" && e.Handle == transcript.Unknown.Name() {
		gist = string(e.Payload[:min(len(e.Payload), maxTextBytes)])
	}
	switch {
	case !hasEntries && !inFile:
		r.write(w, e, e.Time, look{e.Name, term.Magenta}, gist, 1)
	case r.everyFrame && !r.wrote && hasEntries:
		r.write(w, e, when, look{e.Name, term.Faint}, "(as above)", 1)
	case r.everyFrame && !r.wrote:
		r.write(w, e, when, look{e.Name, term.Faint}, gist, 1)
	}
	_, err = w.Write(nil) // a buffer keeps its first error
	return err
}

func (r *readable) entry(w *bufio.Writer, e *codec.Event, line *transcript.Line, entry *transcript.Entry) {
	tool := r.toolOf(entry)
	if !r.deduper.First(session.FingerprintOf(e, line, entry)) {
		return
	}
	text := entry.Text
	l := looks[entry.Kind]
	lines := 1
	switch entry.Kind {
	case transcript.Prompt, transcript.Reply, transcript.Failure:
		lines = speechLines
	case transcript.Call:
		action := line.Dialect.DescribeCall(entry.Tool, entry.Text)
		text = cmp.Or(action.Subject, action.Details)
		l.label = cmp.Or(tool, "call")
	case transcript.Result:
		text = cmp.Or(strings.TrimSpace(entry.Output()), "(no text)")
		if tool != "" {
			text = tool + ": " + term.Head(text, maxTextBytes)
		}
		if entry.Failed {
			l = look{"  failed", term.Red}
		}
	case transcript.Boundary:
		text = entry.Compaction.Trigger
	}
	if line.Subagent != "" || entry.Sidechain {
		l.label = "» " + strings.TrimSpace(l.label)
	}
	r.write(w, e, entry.Time, l, text, lines)
}

// toolOf remembers a call's tool until its result. One with no id comes just before its result.
func (r *readable) toolOf(entry *transcript.Entry) string {
	if entry.Kind == transcript.Result {
		defer delete(r.tools, entry.CallID)
		return r.tools[entry.CallID]
	}
	if len(r.tools) == maxOpenCalls {
		clear(r.tools)
	}
	if entry.Kind == transcript.Call {
		r.tools[strings.Clone(entry.CallID)] = strings.Clone(entry.Tool)
	}
	return entry.Tool
}

// write gives a pipe the frame's number and the date on each line. A terminal has no
// room for those, and is told when the day changes.
func (r *readable) write(w *bufio.Writer, e *codec.Event, t time.Time, l look, text string, lines int) {
	r.wrote = true
	when := fmt.Sprintf("%6d  %s", e.Seq, term.Time(t))
	if r.screen.Terminal {
		var day string
		day, when, _ = strings.Cut(term.Time(t), " ")
		if day != r.day {
			r.day = day
			fmt.Fprintln(w, r.screen.Paint(term.Faint, "── "+day+" ──"))
		}
	} else {
		lines = 1
	}
	lead := when + "  " + term.Pad(term.Escape(term.Head(cmp.Or(e.CorrelationID, "-"), sessionBytes)), sessionBytes) + "  "
	label := term.Pad(term.Cut(term.Escape(term.Head(l.label, maxTextBytes)), 2*labelWidth), labelWidth) + "  "
	indent := term.Width(lead + label)
	width := looseWidth
	if r.screen.Width > 0 {
		width = max(r.screen.Width-indent, minWidth)
	}
	text = term.Flat(term.Head(text, maxTextBytes))
	parts := []string{text}
	if lines > 1 {
		parts = term.Wrap(text, width)
	}
	if len(parts) >= lines {
		parts = append(parts[:lines-1], term.Cut(strings.Join(parts[lines-1:], " "), width))
	}
	body := strings.Join(parts, "\n"+term.Pad("", indent))
	fmt.Fprintln(w, strings.TrimRight(r.screen.Paint(term.Faint, lead)+r.screen.Paint(l.style, label)+body, " "))
}
