package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reel/reel/codec/transcript"
)

// builder makes a thread of entries, given in the order of their file.
type builder struct {
	*Thread
	// placed has the item of each entry, since records are written again.
	placed map[entryKey]*Item
	// halves has the latest item with each call id.
	halves map[string]*Item
	// prompts are by their record, and branches by the record that they follow.
	prompts, branches map[string]*Item
	// samples has the place in Context of each message, whose records repeat its usage.
	samples map[string]int
}

type entryKey struct {
	kind         transcript.Kind
	record, call string
	index        int
}

func newBuilder(name string) *builder {
	return &builder{
		Thread: &Thread{Name: name}, placed: map[entryKey]*Item{}, halves: map[string]*Item{},
		prompts: map[string]*Item{}, branches: map[string]*Item{}, samples: map[string]int{},
	}
}

// add keeps no reference to the entry's bytes.
func (b *builder) add(e transcript.Entry) {
	for _, field := range []*string{&e.Record, &e.Parent, &e.Text, &e.CallID, &e.Tool, &e.Model, &e.MessageID, &e.Compaction.Trigger} {
		*field = strings.Clone(*field)
	}
	key := entryKey{e.Kind, e.Record, e.CallID, e.Index}
	if e.CallID != "" { // Gemini's move when their message gains text
		key.index = 0
	}
	if it := b.placed[key]; it == nil {
		b.placed[key] = b.place(e)
	} else if e.Kind == transcript.Reply {
		it.Text = e.Text
	}
}

// place returns the item that has the entry, if any.
func (b *builder) place(e transcript.Entry) *Item {
	switch e.Kind {
	case transcript.Prompt:
		return b.placePrompt(e)
	case transcript.Injected, transcript.Reply, transcript.Failure, transcript.Boundary:
		return b.push(Item{Kind: e.Kind, Time: e.Time, Text: e.Text, Compaction: e.Compaction})
	case transcript.Call, transcript.Result:
		return b.placeHalf(e)
	case transcript.Summary:
		it := b.last(transcript.Boundary)
		if it == nil || it.Text != "" {
			it = b.push(Item{Kind: transcript.Boundary, Time: e.Time})
		}
		it.Text = e.Text
		return it
	case transcript.Rewind:
		return b.push(Item{Kind: e.Kind, Time: e.Time, Text: cmp.Or(b.prompts[e.Parent], &Item{}).Text})
	case transcript.Usage, transcript.Settings:
		b.sample(e)
	}
	return nil
}

func (b *builder) push(it Item) *Item {
	b.Items = append(b.Items, &it)
	return &it
}

func (b *builder) last(kind transcript.Kind) *Item {
	for _, it := range slices.Backward(b.Items) {
		if it.Kind == kind {
			return it
		}
	}
	return nil
}

// placePrompt marks a rewind of Claude Code's, which leaves two prompts after one record.
// Slash commands do that too, and take nothing back.
func (b *builder) placePrompt(e transcript.Entry) *Item {
	if earlier := b.branches[e.Parent]; earlier != nil && b.prompts[e.Record] == nil {
		b.push(Item{Kind: transcript.Rewind, Time: e.Time, Text: earlier.Text})
	}
	it := b.push(Item{Kind: e.Kind, Time: e.Time, Text: AsTyped(e.Text)})
	b.prompts[e.Record] = it
	if e.Parent != "" && !strings.HasPrefix(it.Text, "/") {
		b.branches[e.Parent] = it
	}
	return it
}

// placeHalf joins a call and its result, whichever comes first. An id may be given out again.
func (b *builder) placeHalf(e transcript.Entry) *Item {
	it := b.halves[e.CallID]
	if it == nil || e.Kind == transcript.Call && it.Kind == transcript.Call || e.Kind == transcript.Result && it.Result != nil {
		it = b.push(Item{Kind: e.Kind, Time: e.Time})
		b.halves[e.CallID] = it
	}
	if e.Kind == transcript.Call {
		it.Kind = e.Kind
		it.Time = e.Time
		it.Tool = e.Tool
		it.Text = e.Text
	} else {
		it.Result = &Result{Time: e.Time, Text: e.Text, Failed: e.Failed}
	}
	return it
}

func (b *builder) sample(e transcript.Entry) {
	if e.Model != "" && !slices.Contains(b.Models, e.Model) {
		b.Models = append(b.Models, e.Model)
	}
	tokens := e.Tokens.Input + e.Tokens.CacheRead + e.Tokens.CacheWrite
	message := cmp.Or(e.MessageID, e.Record)
	if i, seen := b.samples[message]; seen {
		b.Context[i].Tokens = max(b.Context[i].Tokens, tokens)
	} else if tokens > 0 && !e.Time.IsZero() {
		b.samples[message] = len(b.Context)
		b.Context = append(b.Context, Sample{e.Time, tokens})
	}
}
