package session

import (
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
)

// Sighting names one telling of a thing. It keeps no reference to the event.
type Sighting struct {
	// source is a hook's name, or "" for the transcript. Mark is the same whenever that source repeats itself.
	source, mark uint64
	// thing is a call's id, or else what is said.
	thing uint64
	exact bool
}

// Sight returns the sighting of an entry. Said is what hooks and transcripts must agree on, if there is no call id.
func Sight(e *codec.Event, entry transcript.Entry, said string) (s Sighting) {
	hash := func(parts ...any) uint64 {
		return xxhash.Sum64String(fmt.Sprintf("%q %q %q", e.CorrelationID, entry.Kind, fmt.Sprintln(parts...)))
	}
	if entry.Kind == transcript.Summary { // a transcript wraps it in words of its own
		said = ""
	}
	if e.Scope == codec.ScopeHook {
		s.source = hash(e.Name)
	}
	s.mark = hash(entry.Record, entry.Index)
	s.thing = hash(xxhash.Sum64String(strings.TrimSpace(said)))
	s.exact = entry.CallID != ""
	if s.exact && entry.Kind == transcript.Call {
		s.thing = hash(entry.CallID, s.thing) // a gateway may give out an id again
	} else if s.exact {
		s.thing = hash(entry.CallID)
	}
	return s
}

// Once tells a thing's first sighting from its repeats. Without a call's id, the Nth
// like sighting by one source is taken for the Nth by another. The zero value is ready.
type Once struct {
	seen   map[Sighting]bool
	counts map[[2]uint64]int // by source and thing
	most   map[uint64]int    // by thing
}

// First reports whether s is of a thing that no earlier sighting was of.
func (o *Once) First(s Sighting) bool {
	if o.seen == nil {
		o.seen = map[Sighting]bool{}
		o.counts = map[[2]uint64]int{}
		o.most = map[uint64]int{}
	}
	occurrence := 1
	if !s.exact {
		if o.seen[s] {
			return false
		}
		o.counts[[2]uint64{s.source, s.thing}]++
		o.seen[s] = true
		occurrence = o.counts[[2]uint64{s.source, s.thing}]
	}
	first := occurrence > o.most[s.thing]
	o.most[s.thing] = max(o.most[s.thing], occurrence)
	return first
}
