// Package render writes a conversation for a person: as text for a terminal, as
// Markdown, or as one web page. In each, recorded text stays text.
package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/checkup"
	"github.com/reel/reel/internal/conversation"
	"github.com/reel/reel/internal/listing"
	"github.com/reel/reel/internal/plain"
)

// Document is what is written.
type Document struct {
	Session      listing.Session
	Conversation *conversation.Conversation
	// Full keeps long inputs, outputs and summaries whole. Prompts and replies always are.
	Full bool
}

// fact is a line of the heading. Its value is escaped for a terminal.
type fact struct{ Name, Value string }

func (d Document) title() string { return plain.Flat(cmp.Or(d.Session.Title, "Untitled session")) }

func (d Document) facts() (facts []fact) {
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, fact{name, plain.Flat(value)})
		}
	}
	s := d.Session
	add("Session", s.ID)
	add("Agent", s.Handle)
	add("Model", strings.Join(d.Conversation.Models, ", "))
	add("Project", s.Project)
	if !s.Untimed {
		add("Time", plain.Time(s.Start)+" to "+plain.Time(s.End)+s.End.Local().Format(" MST"))
	}
	add("Steps", tally(&d.Conversation.Thread))
	if peak := peakOf(d.Conversation.Context); peak > 0 {
		add("Context", humanize.Comma(peak)+" tokens at most")
	}
	if s.Health == checkup.NeedsRepair {
		add("Health", fmt.Sprintf(`needs repair: %s; "reel repair FILE" mends the transcript`, s.Problem))
	} else if d.Conversation.Missing != nil {
		add("Health", `part of this session is missing from the record; run "reel verify"`)
	}
	for _, note := range d.Conversation.Notes {
		add("Note", note)
	}
	return facts
}

func peakOf(samples []conversation.Sample) (tokens int64) {
	for _, s := range samples {
		tokens = max(tokens, s.Tokens)
	}
	return tokens
}

// tally counts what is in a thread and its subagents.
func tally(t *conversation.Thread) string {
	kinds, failed, subagents := map[transcript.Kind]int{}, 0, 0
	for it := range t.All() {
		if kinds[it.Kind]++; it.Failed() {
			failed++
		}
		if it.Subagent != nil {
			subagents++
		}
	}
	var parts []string
	add := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, plain.Count(n, noun))
		}
	}
	add(kinds[transcript.Prompt], "prompt")
	add(kinds[transcript.Call], "call")
	add(failed, "failure")
	add(subagents, "subagent")
	add(kinds[transcript.Boundary], "compaction")
	return strings.Join(parts, ", ")
}

func span(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
}
