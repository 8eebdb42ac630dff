package doctor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/index"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

const (
	// maxCountedBytes is how much of the transcripts that it has not counted before an examination reads, unless it is deep.
	maxCountedBytes = 128 << 20
	// maxNotedVersions is for each agent, and maxNotedTypes for each version.
	maxNotedVersions = 3
	maxNotedTypes    = 8
)

// countUnknownTypes only adds notes, since such records are kept exactly.
func (e *examination) countUnknownTypes(view *store.View) {
	maxBytes := int64(maxCountedBytes)
	if e.Deep {
		maxBytes = math.MaxInt64
	}
	counts, unread, err := index.UnknownTypes(store.Store(e.Home.Store()), view, maxBytes)
	if err != nil {
		e.note("The types of record were not counted: %v", err)
		return
	}
	e.UnknownTypes = counts
	e.noteUnknownTypes(counts)
	if unread > 0 {
		e.note(`The types of record in %s are not counted yet. "reel doctor --deep" reads them all.`, term.Count(unread, "session"))
	}
}

// noteUnknownTypes adds a note for each agent's first few versions.
func (all *Findings) noteUnknownTypes(counts transcript.TypeCounts) {
	if len(counts) == 0 {
		return
	}
	versions := map[string]int{}
	var unnoted int64
	for _, group := range byVersion(counts) {
		versions[group[0].Agent]++
		if versions[group[0].Agent] > maxNotedVersions {
			unnoted += recordsIn(group)
			continue
		}
		all.note("Reel does not know %s from %s: %s.", term.Count(recordsIn(group), "record"), writerOf(group[0]), describeTypes(group))
	}
	if unnoted > 0 {
		all.note(`Other versions wrote %s that Reel does not know. "reel doctor --json" lists them.`, term.Count(unnoted, "record"))
	}
	all.note("Unknown records are kept and restored exactly, but show and SQL may leave them out. A later Reel may read them.")
}

// byVersion groups the counts of each version of each agent, in the order of their first.
func byVersion(counts transcript.TypeCounts) (groups []transcript.TypeCounts) {
	for _, count := range counts {
		at := slices.IndexFunc(groups, func(g transcript.TypeCounts) bool { return g[0].Agent == count.Agent && g[0].Version == count.Version })
		if at < 0 {
			at = len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], count)
	}
	return groups
}

func recordsIn(counts transcript.TypeCounts) (n int64) {
	for _, count := range counts {
		n += count.Records
	}
	return n
}

func writerOf(count transcript.TypeCount) string {
	return strings.TrimSpace(agent.Lookup(count.Agent).Title + " " + term.Escape(count.Version))
}

// describeTypes sorts the counts, and names the most common.
func describeTypes(counts transcript.TypeCounts) string {
	slices.SortStableFunc(counts, func(a, b transcript.TypeCount) int { return cmp.Compare(b.Records, a.Records) })
	var parts []string
	for _, count := range counts[:min(len(counts), maxNotedTypes)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", term.Escape(count.Type), count.Records))
	}
	if more := len(counts) - len(parts); more > 0 {
		parts = append(parts, "and "+term.Count(more, "other type"))
	}
	return strings.Join(parts, ", ")
}
