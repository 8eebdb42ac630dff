package session

import (
	"slices"

	"github.com/reel/reel/codec/transcript"
)

// olderThread is what one generation that is not current, or a rival file, has of a thread.
// Each has its own builder, since an item can have had another text in each.
type olderThread struct {
	*builder
	current *builder
	plan    Plan
}

func (l *loader) readOlder() (older []olderThread, err error) {
	for _, plan := range l.Catalog.supersededPlans() {
		thread := olderThread{builder: newBuilder(""), current: l.main, plan: plan}
		thread.meter.ancestry = l.ancestry
		if plan.Transcript.Role == transcript.SubagentFile {
			thread.current = l.subagent(transcript.SubagentName(plan.Transcript.Path))
		}
		thread.isBrief = l.main.isBrief
		thread.options = l.main.options
		err := l.Catalog.eachLine(plan, nil, func(line *transcript.Line) {
			thread.addLine(line)
			l.surveyor.addLine(thread.builder, line, true)
		})
		if err != nil {
			return nil, err
		}
		older = append(older, thread)
	}
	return older, nil
}

// addSuperseded adds the items that only the older threads have, each at its time.
func (l *loader) addSuperseded() error {
	older, err := l.older()
	if err != nil || len(older) == 0 {
		return err
	}
	known := map[textKey]bool{}
	for _, b := range l.threads() {
		for key, it := range b.byKey {
			known[textKey{key, transcript.Digest(it.Text)}] = true // an older generation may lack the result
			known[textKeyOf(key, it)] = true
		}
	}
	superseded := map[*builder][]*Item{}
	for _, thread := range older {
		for _, it := range thread.Items {
			if key := textKeyOf(it.Key, it); !known[key] && it.Key != "" {
				known[key] = true
				it.Superseded = true
				superseded[thread.current] = append(superseded[thread.current], it)
			}
		}
		if err := l.addOlderRequests(thread); err != nil {
			return err
		}
	}
	for b, items := range superseded {
		b.Items = mergeByTime(b.Items, items)
	}
	return nil
}

// textKey names one version of an item.
type textKey struct {
	key  string
	text uint64
}

func textKeyOf(key string, it *Item) textKey {
	if it.Result != nil {
		return textKey{key, transcript.Digest(it.Text, it.Result.Text)}
	}
	return textKey{key, transcript.Digest(it.Text)}
}

// mergeByTime keeps the order of the current items, whose times can go backwards.
func mergeByTime(current, older []*Item) (merged []*Item) {
	slices.SortStableFunc(older, func(a, b *Item) int { return a.Time.Compare(b.Time) })
	for _, it := range current {
		for len(older) > 0 && !older[0].Time.After(it.Time) {
			merged = append(merged, older[0])
			older = older[1:]
		}
		merged = append(merged, it)
	}
	return append(merged, older...)
}

// supersededPlans returns the transcripts' bytes that are not current, newest first.
// Of a file of lines, what generations share is given once.
func (c *Catalog) supersededPlans() (plans []Plan) {
	current := c.Current()
	for _, t := range c.Transcripts {
		if t.Role == transcript.SidecarFile {
			continue
		}
		given := map[transcript.Point]bool{}
		give := func(g *Generation) Plan {
			plan := t.Plan(g)
			if !transcript.IsDocument(t.Path) {
				plan.pieces = slices.DeleteFunc(plan.pieces, func(p piece) bool { return given[p.end] && !p.provisional })
			}
			for _, p := range plan.pieces {
				given[p.end] = true
			}
			return plan
		}
		isCurrent := slices.Contains(current, t) && t.preferred != nil
		if isCurrent {
			give(t.preferred)
		}
		for _, g := range slices.Backward(t.Generations) {
			if !isCurrent || g != t.preferred {
				plans = append(plans, give(g))
			}
		}
	}
	return plans
}
