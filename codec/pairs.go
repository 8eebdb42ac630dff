package codec

import (
	"slices"
	"strings"
)

// Pairs lists an event's details in order of key. It is quickest for a run of events with the same keys, as a
// transcript's frames have. The zero value is ready.
type Pairs struct{ sorted []Pair }

// Pair is one detail.
type Pair struct{ Key, Value string }

// Of returns the details in order of key, valid until the next call.
func (p *Pairs) Of(detail map[string]string) []Pair {
	if p.refill(detail) {
		return p.sorted
	}
	p.sorted = slices.Grow(p.sorted[:0], len(detail))
	for key, value := range detail {
		p.sorted = append(p.sorted, Pair{Key: key, Value: value})
	}
	slices.SortFunc(p.sorted, func(a, b Pair) int { return strings.Compare(a.Key, b.Key) })
	return p.sorted
}

// refill reports whether detail has just the keys of the last one.
func (p *Pairs) refill(detail map[string]string) bool {
	if len(detail) != len(p.sorted) {
		return false
	}
	for i := range p.sorted {
		value, found := detail[p.sorted[i].Key]
		if !found {
			return false
		}
		p.sorted[i].Value = value
	}
	return true
}
