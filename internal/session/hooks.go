package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/store"
)

// merger adds to the threads what only hooks have told.
type merger struct {
	*reader
	once Once
	// ends has the time of each thread's last record. What a hook told before then, the
	// transcript has in some form, or has dropped on purpose.
	ends map[*builder]time.Time
	// unnamed has the ids that were made up for calls with none, until their results come.
	unnamed map[string][]string
	count   int
}

func (r *reader) addHooks(view *store.View, session string) error {
	m := merger{reader: r, ends: map[*builder]time.Time{}, unnamed: map[string][]string{}}
	for _, b := range append(slices.Clip(r.subagents), r.main) {
		m.see(b, &codec.Event{Scope: codec.ScopeTranscript, CorrelationID: session})
	}
	bare := len(r.main.Items) == 0
	err := EachHook(view, session, m.add)
	if bare && len(r.main.Items) > 0 {
		r.Notes = append(r.Notes, "This comes from hook events alone, which have no token counts and not every reply.")
	}
	return err
}

// see counts a thread's items as sightings by the transcript.
func (m *merger) see(b *builder, source *codec.Event) {
	for _, it := range b.Items {
		m.count++
		entry := transcript.Entry{Kind: it.Kind, Index: m.count, Text: it.Text}
		if it.Kind == transcript.Boundary {
			entry.Text = ""
			if it.Text != "" {
				m.first(source, transcript.Entry{Kind: transcript.Summary, Index: m.count})
			}
		}
		m.first(source, entry)
		if it.Time.After(m.ends[b]) {
			m.ends[b] = it.Time
		}
	}
}

func (m *merger) first(e *codec.Event, entry transcript.Entry) bool {
	return m.once.First(Sight(e, entry, Said(e, entry)))
}

func (m *merger) add(e *codec.Event) {
	b := m.main
	if name := e.Detail["agent_id"]; name != "" {
		b = m.subagent(name)
	}
	late := e.Time.After(m.ends[b])
	var subject string // of the event's call, which comes before its result
	for entry := range Entries(e) {
		wanted := false
		switch known := m.threadOf(entry.CallID); {
		case known != nil:
			b = known
			wanted = entry.Kind == transcript.Result && known.halves[entry.CallID].Result == nil
		case entry.CallID != "":
			wanted = late
		case entry.Kind == transcript.Call:
			subject = Said(e, entry)
			wanted = m.first(e, entry) && late
			if wanted {
				m.count++
				entry.CallID = fmt.Sprint("\x00", m.count)
				m.unnamed[subject] = append(m.unnamed[subject], entry.CallID)
			}
		case entry.Kind == transcript.Result:
			if ids := m.unnamed[subject]; len(ids) > 0 {
				wanted = true
				entry.CallID = ids[0]
				m.unnamed[subject] = ids[1:]
			}
		default:
			wanted = m.first(e, entry) && late
		}
		if entry.Kind == transcript.Result {
			entry.Text = Said(e, entry)
		}
		if wanted {
			b.add(entry)
		}
	}
}

// threadOf returns the thread that has a call, or nil.
func (r *reader) threadOf(call string) *builder {
	if call == "" {
		return nil
	}
	for _, b := range r.subagents {
		if b.halves[call] != nil {
			return b
		}
	}
	if r.main.halves[call] != nil {
		return r.main
	}
	return nil
}
