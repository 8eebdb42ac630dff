package lake

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
)

const (
	// codexAgent gives its records no ids, and states their model in earlier ones.
	codexAgent = "codex"
	// maxStubBytes bounds the note of a line that is still being written.
	maxStubBytes = 1 << 20
)

var roles = map[transcript.Kind]string{
	transcript.Prompt: "user", transcript.Injected: "user", transcript.Reply: "assistant", transcript.Failure: "system", transcript.Summary: "system",
}

// addTranscript makes rows of a frame alone. Whatever depends on other frames is
// left to the views, so that their order and their repeats do not matter.
func (b *batch) addTranscript(e *codec.Event) error {
	if e.Name == codec.NameSidecar {
		return nil
	}
	text, offset, err := b.joinStub(e)
	var calls pairs
	for line := range bytes.Lines(text) {
		for entry := range transcript.Entries(line) {
			from := source{event: e, time: cmp.Or(entry.Time, e.Time), offset: offset}
			if entry.Kind == transcript.Call || entry.Kind == transcript.Result {
				calls.add(from, &entry)
			} else {
				b.addEntry(from, &entry)
			}
		}
		offset += int64(len(line))
	}
	for _, c := range calls.list {
		b.addCall(c)
	}
	return err
}

func (b *batch) addEntry(from source, e *transcript.Entry) {
	switch role := roles[e.Kind]; {
	case role != "":
		id := fmt.Sprint(e.Record, "/", e.Index)
		if from.event.Handle == codexAgent { // a fork's copy has another time
			id = fmt.Sprintf("%s/%x", e.Kind, xxhash.Sum64String(e.Text))
		}
		b.addRow(messagesTable, from, id, role, string(e.Kind), orNull(e.Model), orNull(e.Dir), e.Text)
	case e.Kind == transcript.Usage:
		b.addUsage(from, e)
	case e.Kind == transcript.Settings:
		b.addRow(turnsTable, from, orNull(e.Origin), orNull(e.Turn), orNull(e.Model), orNull(e.Dir))
	}
}

// addUsage makes one row of a message's lines where they follow each other, as most do.
func (b *batch) addUsage(from source, e *transcript.Entry) {
	figures := []any{e.Tokens.Input, e.Tokens.Output, e.Tokens.CacheRead, e.Tokens.CacheWrite}
	id := cmp.Or(e.MessageID, e.Record)
	last := &b.lastUsage
	if last.figures != nil && last.id == id && last.session == from.event.CorrelationID && !from.time.Before(last.time) {
		for i, figure := range figures {
			last.figures[i] = max(last.figures[i].(int64), figure.(int64))
		}
		return
	}
	row := b.addRow(usageTable, from, append([]any{id, orNull(e.Model)}, figures...)...)
	*last = usageRow{id: id, session: from.event.CorrelationID, time: from.time, figures: row[len(row)-len(figures):]}
}

type usageRow struct {
	id, session string
	time        time.Time
	figures     []any // the end of the row itself
}

// pairs puts a result on the row of its call, where a frame has them in that order.
type pairs struct {
	list    []call
	waiting map[string]int
}

func (p *pairs) add(from source, e *transcript.Entry) {
	i, waits := p.waiting[e.CallID]
	switch {
	case e.CallID == "":
	case e.Kind == transcript.Call:
		if p.waiting == nil {
			p.waiting = map[string]int{}
		}
		p.waiting[e.CallID] = len(p.list)
		p.list = append(p.list, call{source: from, id: e.CallID, tool: e.Tool, input: e.Text})
	case waits:
		delete(p.waiting, e.CallID)
		c := &p.list[i]
		c.isError = e.Failed
		c.result = e.Text
		if c.offset != from.offset { // one record has only one time
			c.durationMillis = max(from.time.Sub(c.time).Milliseconds(), 0)
		}
	default:
		p.list = append(p.list, call{source: from, id: e.CallID, isError: e.Failed, result: e.Text})
	}
}

// joinStub returns a frame's text and its offset in the file. A provisional frame can
// end within a line and the next one go on from there. The whole frame that has the
// line in one piece never comes if the session dies, so its stub waits in a note.
func (b *batch) joinStub(e *codec.Event) (text []byte, offset int64, err error) {
	d := e.Detail
	text = e.Payload
	offset, _ = strconv.ParseInt(d["offset"], 10, 62)
	name := stubNote + d["transcript"]
	note, cached := b.notes[name]
	if !cached {
		note, err = b.lake.Note(name)
	}
	b.notes[name] = ""
	if transcript.Ending(d["ending"]) != transcript.Provisional {
		return text, offset, err
	}
	place := func(offset int64) string { return fmt.Sprintf("%q %q %d\n", d["lineage"], d["generation"], offset) }
	if stub, follows := strings.CutPrefix(note, place(offset)); follows {
		text = append([]byte(stub), text...)
		offset = offset - int64(len(stub))
	}
	if stub := text[bytes.LastIndexByte(text, '\n')+1:]; len(stub) > 0 && len(stub) <= maxStubBytes {
		b.notes[name] = place(offset+int64(len(text))) + string(stub)
	}
	return text, offset, err
}
