// Package restore puts transcripts back together from their frames.
//
// A frame leads from one point of a file to another, where a point is an offset
// and a hash of all that comes before it. A generation is the furthest point that
// its frames reach, and its content is any path of frames that gets there. So
// order, repeats and lost checkpoints do not matter.
package restore

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/store"
)

// Transcript is one file of a session, through all its rewrites and moves.
type Transcript struct {
	ID, Session string
	Agent       string
	Role        capture.Role
	// Path is where the file was last seen, and Root the folder it was found from.
	Path, Root string
	// Generations are oldest first. Users number them from 1.
	Generations []*Generation

	at             time.Time
	pieces         []piece
	refiled        bool // it turned out to be another session's
	capturedMicros int64
}

// Generation is a transcript as it stood before a rewrite, or stands now.
type Generation struct {
	// Time is that of its latest record, or else of its capture.
	Time time.Time
	// SeenBytes is how long the file was known to be. It is more than SizeBytes
	// if a capture ran out of time, or its last frames are lost.
	SeenBytes int64

	lineage        string
	number         int
	base, tip      capture.Point
	timed          bool
	growing        int  // 1 + the index of the piece that its next frame may extend, or 0
	absorbed       bool // a later lineage has all of it
	capturedMicros int64
}

// SizeBytes returns how much of the generation is recorded.
func (g *Generation) SizeBytes() int64 { return g.tip.Offset }

// piece is a run of frames, without their bytes: one that is provisional, or
// complete ones of a generation that follow each other. So a transcript takes
// memory for its breaks, and not for its length.
type piece struct {
	start, end        capture.Point
	log               int
	firstSeq, lastSeq uint64
	// timed is true if a record in it has a time. Late is true if the first such,
	// or else its capture, is after the catalog's time.
	timed, late bool
	provisional bool
	generation  *Generation
}

// extend adds next to p, unless a plan could need the boundary between them.
func (p *piece) extend(next piece) bool {
	turnsLate := next.late && (next.timed && (!p.timed || !p.late) || !p.timed && !p.late)
	if next.start != p.end || next.log != p.log || turnsLate {
		return false
	}
	if next.timed && !p.timed {
		p.timed, p.late = true, false
	}
	p.end, p.lastSeq = next.end, next.lastSeq
	return true
}

// Catalog is the transcripts of one session, or of all.
type Catalog struct {
	// Transcripts are in order of role, and then the most recent first.
	Transcripts []*Transcript
	// Lost joins the errors of frames that could not be read.
	Lost error
	// Cwd is the working folder in the first hook event that has one.
	Cwd string

	view    *store.View
	session string
	at      time.Time
	// joints are the points at which pieces begin, which no other piece may run through.
	joints map[capture.Point]bool
}

// Scan reads the frames of a session, or of every session if it is "". With a time,
// its plans stop at the last frame boundary up to then.
func Scan(view *store.View, session string, at time.Time) (*Catalog, error) {
	c := &Catalog{view: view, session: session, at: at, joints: map[capture.Point]bool{}}
	err := c.scan()
	if err == nil && c.findJoints() {
		err = c.scan()
	}
	return c, err
}

// findJoints reports whether any piece or generation branches from inside another piece.
func (c *Catalog) findJoints() (found bool) {
	for _, t := range c.Transcripts {
		ends := map[capture.Point]bool{{}: true}
		for _, p := range t.pieces {
			ends[p.end] = true
		}
		note := func(p capture.Point) {
			if !ends[p] {
				c.joints[p], found = true, true
			}
		}
		for _, p := range t.pieces {
			note(p.start)
		}
		for _, g := range t.Generations {
			note(g.base)
			note(g.tip)
		}
	}
	return found
}

func (c *Catalog) scan() error {
	view, session := c.view, c.session
	c.Transcripts, c.Lost = nil, nil
	byKey := map[[2]string]*Transcript{}
	for i, log := range view.Logs {
		for e, err := range log.Events(archive.Filter{Session: session}) {
			if _, lost := errors.AsType[*archive.LostError](err); lost {
				c.Lost = errors.Join(c.Lost, err)
			} else if err != nil {
				return err
			}
			place, ok := capture.PlaceOf(&e)
			if !ok {
				keep(&c.Cwd, cmp.Or(c.Cwd, e.Detail["cwd"]))
				continue
			}
			t := byKey[[2]string{e.CorrelationID, place.Transcript}]
			if t == nil {
				t = &Transcript{at: c.at, ID: strings.Clone(place.Transcript), Session: strings.Clone(e.CorrelationID), Role: capture.Role(strings.Clone(e.Name))}
				byKey[[2]string{t.Session, t.ID}], c.Transcripts = t, append(c.Transcripts, t)
			}
			t.add(&e, place, i, c.joints[place.Start])
		}
	}
	c.Transcripts = slices.DeleteFunc(c.Transcripts, func(t *Transcript) bool { return t.refiled })
	for _, t := range c.Transcripts {
		t.finish()
	}
	order := []capture.Role{capture.Sidecar, capture.Subagent, capture.Main}
	slices.SortFunc(c.Transcripts, func(a, b *Transcript) int {
		return cmp.Or(slices.Index(order, b.Role)-slices.Index(order, a.Role), b.newest().recordTime().Compare(a.newest().recordTime()),
			cmp.Compare(b.capturedMicros, a.capturedMicros))
	})
	return nil
}

func (t *Transcript) add(e *codec.Event, place capture.Place, log int, joint bool) {
	g := t.generationOf(place)
	p := piece{
		start: place.Start, end: place.Start.After(e.Payload), log: log, firstSeq: e.Seq, lastSeq: e.Seq, generation: g,
		late: !t.at.IsZero() && e.Time.After(t.at), timed: e.Detail[codec.DetailUntimed] == "", provisional: place.Ending == transcript.Provisional,
	}
	switch {
	case len(e.Payload) == 0:
	case p.provisional:
		t.pieces = append(t.pieces, p)
	case joint || g.growing == 0 || !t.pieces[g.growing-1].extend(p):
		t.pieces = append(t.pieces, p)
		g.growing = len(t.pieces)
	}
	if p.end.Offset > g.tip.Offset {
		g.tip, g.absorbed = p.end, false
	}
	if p.timed && !g.timed || p.timed == g.timed && e.Time.After(g.Time) {
		g.Time, g.timed = e.Time, p.timed
	}
	g.SeenBytes, g.capturedMicros = max(g.SeenBytes, place.SizeBytes, g.tip.Offset), max(g.capturedMicros, place.CapturedMicros)
	if place.CapturedMicros >= t.capturedMicros {
		t.capturedMicros, t.refiled = place.CapturedMicros, place.Refiled != ""
		keep(&t.Path, place.Path)
		keep(&t.Root, place.Root)
		keep(&t.Agent, cmp.Or(e.Handle, t.Agent))
	}

	// With its checkpoint lost, a file is recorded again. That is no rewrite if
	// the new frames pass through the point where the old ones ended.
	if before := t.latestOutside(g.lineage); before != nil && p.start.Offset <= before.tip.Offset && before.tip.Offset <= p.end.Offset {
		before.absorbed = before.absorbed || p.start.After(e.Payload[:before.tip.Offset-p.start.Offset]) == before.tip
	}
}

// keep copies text, which points into a block that should not stay in memory for it.
func keep(field *string, text string) {
	if *field != text {
		*field = strings.Clone(text)
	}
}

func (t *Transcript) generationOf(place capture.Place) *Generation {
	for _, g := range slices.Backward(t.Generations) {
		if g.lineage == place.Lineage && g.number == place.Generation {
			return g
		}
	}
	g := &Generation{lineage: strings.Clone(place.Lineage), number: place.Generation, base: place.Base}
	t.Generations = append(t.Generations, g)
	return g
}

// latestOutside returns the generation that was current when lineage began.
func (t *Transcript) latestOutside(lineage string) (latest *Generation) {
	for _, g := range t.Generations {
		if g.lineage == lineage {
			break
		}
		if latest == nil || g.lineage != latest.lineage || g.number > latest.number {
			latest = g
		}
	}
	return latest
}

// finish orders the generations: within a lineage by number, and lineages by their
// last capture. Arrival would not do, since frames in overflow files come late.
func (t *Transcript) finish() {
	last := map[string]int64{}
	for _, g := range t.Generations {
		last[g.lineage] = max(last[g.lineage], g.capturedMicros)
	}
	slices.SortStableFunc(t.Generations, func(a, b *Generation) int {
		return cmp.Or(cmp.Compare(last[a.lineage], last[b.lineage]), cmp.Compare(a.lineage, b.lineage), a.number-b.number)
	})
	newest := t.newest()
	t.Generations = slices.DeleteFunc(t.Generations, func(g *Generation) bool { return g.absorbed && g != newest })
}

func (t *Transcript) newest() *Generation { return t.Generations[len(t.Generations)-1] }

// recordTime is zero if no record has a time.
func (g *Generation) recordTime() time.Time {
	if !g.timed {
		return time.Time{}
	}
	return g.Time
}
