package session

import (
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/store"
)

// position is a byte of one generation of a file.
type position struct {
	file string
	label
	offset int64
}

func positionOf(location transcript.Location, offset int64) position {
	p := position{file: strings.Clone(location.Transcript), label: labelOf(location), offset: offset}
	p.lineage = strings.Clone(p.lineage)
	return p
}

// rewrites tells what is superseded. It watches a stream of frames, so that it
// has to scan only the few sessions that have more than one version of a file.
type rewrites struct {
	view *store.View
	// partial is true if the stream leaves out frames, so that any session may have more.
	partial bool

	first     map[rivalKey]position
	rewritten map[string]bool
	// current has the pieces of each scanned session's current files, by the file's id.
	current map[string]map[string][]piece
}

func (r *rewrites) add(e *codec.Event, location transcript.Location) {
	if r.first == nil {
		r.first = map[rivalKey]position{}
		r.rewritten = map[string]bool{}
	}
	key := rivalKeyOf(e.CorrelationID, transcript.Role(e.Name), location.Path)
	first, seen := r.first[key]
	switch {
	case !seen:
		r.first[rivalKey{strings.Clone(key.session), strings.Clone(key.name)}] = positionOf(location, 0)
	case first.file != location.Transcript || first.label != labelOf(location) || location.Refiled != "":
		r.rewritten[strings.Clone(e.CorrelationID)] = true
	}
}

func (r *rewrites) isSuperseded(session string, p position) (bool, error) {
	if session == "" || p.file == "" || !r.partial && !r.rewritten[session] {
		return false, nil
	}
	files, err := r.currentPieces(session)
	holds := func(piece piece) bool {
		return piece.generation.label == p.label && piece.start.Offset <= p.offset && p.offset < piece.end.Offset
	}
	return !slices.ContainsFunc(files[p.file], holds), err
}

func (r *rewrites) currentPieces(session string) (map[string][]piece, error) {
	if files, scanned := r.current[session]; scanned {
		return files, nil
	}
	catalog, err := Scan(r.view, session, time.Time{})
	if err != nil {
		return nil, err
	}
	files := map[string][]piece{}
	for _, t := range catalog.Current() {
		plan, _ := t.Latest()
		files[t.ID] = plan.pieces
	}
	pages, err := catalog.ownPages()
	if err != nil {
		return nil, err
	}
	for _, page := range pages {
		pieces := slices.Clone(page.Plan.pieces)
		for i := range pieces {
			pieces[i].end.Offset = min(pieces[i].end.Offset, page.EndBytes)
		}
		files[page.Plan.Transcript.ID] = pieces
	}
	if r.current == nil {
		r.current = map[string]map[string][]piece{}
	}
	r.current[session] = files
	return files, nil
}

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
		if plan.Transcript.Role == transcript.SubagentFile {
			thread.current = l.subagent(transcript.SubagentName(plan.Transcript.Path))
		}
		if err := l.Catalog.eachLine(plan, nil, thread.addLine); err != nil {
			return nil, err
		}
		older = append(older, thread)
	}
	return older, nil
}

// addSuperseded adds the items that only the older threads have, each at its time.
func (l *loader) addSuperseded() error {
	older, err := l.older()
	if err != nil {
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
