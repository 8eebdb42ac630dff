package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
)

// A copy of a home has the original's checkpoints. If both go on with one
// session, their frames carry the same generation label and different bytes. The
// same happens in one home when a checkpoint falls behind its frames. This file
// finds such branches by their content, and makes each a generation.
//
// The first scan keeps the leaves of each generation: the points that no later
// frame ran through. Most generations end with one. Further leaves are branches,
// or else come from frames that were lost, late or repeated. A second scan tells
// which: a leaf is a branch if no frame goes on from it, and some frame has other
// bytes at its offset.

// maxLeaves bounds the work for each frame, since a spool can hold anything.
const maxLeaves = 64

// label is what a frame says of its generation.
type label struct {
	lineage string
	number  int
	base    transcript.Point
}

func labelOf(location transcript.Location) label {
	return label{lineage: location.Lineage, number: location.Generation, base: location.Base}
}

// leaf is an end of a run of frames, and what those frames say of the file.
type leaf struct {
	tip            transcript.Point
	log            int
	time           time.Time
	timed          bool
	seenBytes      int64
	capturedMicros int64
}

// include adds what the frames behind another leaf say.
func (l *leaf) include(other leaf) {
	if other.timed && !l.timed || other.timed == l.timed && other.time.After(l.time) {
		l.time = other.time
		l.timed = other.timed
	}
	l.seenBytes = max(l.seenBytes, other.seenBytes)
	l.capturedMicros = max(l.capturedMicros, other.capturedMicros)
}

// spans reports whether the frame has a byte boundary at the offset.
func (p piece) spans(offset int64) bool {
	return p.start.Offset <= offset && offset <= p.end.Offset
}

// runsThrough reports whether the frame, whose bytes are payload, agrees with all of the file up to point.
func (p piece) runsThrough(point transcript.Point, payload []byte) bool {
	return p.spans(point.Offset) && p.start.After(payload[:point.Offset-p.start.Offset]) == point
}

// addLeaf puts the frame's end in the place of the leaves that the frame runs through.
func (g *Generation) addLeaf(frame piece, e *codec.Event, location transcript.Location) {
	next := leaf{
		tip:            frame.end,
		log:            frame.log,
		time:           frame.time,
		timed:          frame.timed,
		seenBytes:      max(location.SizeBytes, frame.end.Offset),
		capturedMicros: location.CapturedMicros,
	}
	kept := g.leaves[:0]
	for _, l := range g.leaves {
		if frame.runsThrough(l.tip, e.Payload) {
			next.include(l)
		} else {
			kept = append(kept, l)
		}
	}
	if len(kept) == maxLeaves {
		kept = slices.Delete(kept, 0, 1)
	}
	kept = append(kept, next)
	g.leaves = kept
}

// probeKey names one generation across scans.
type probeKey struct {
	fileKey
	label
}

// probe is a leaf of the first scan, and what the second finds at its offset.
type probe struct {
	point        transcript.Point
	continued    bool
	contradicted bool
}

// setProbes reports whether any generation may have branches.
func (c *Catalog) setProbes() bool {
	for _, t := range c.Transcripts {
		for _, g := range t.Generations {
			if len(g.leaves) == 1 {
				continue
			}
			key := probeKey{t.key(), g.label}
			for _, l := range g.leaves {
				c.probes[key] = append(c.probes[key], &probe{point: l.tip})
			}
		}
	}
	return len(c.probes) > 0
}

// compare notes how a frame of the probe's generation stands to it.
func (p *probe) compare(frame piece, payload []byte) {
	switch {
	case !frame.spans(p.point.Offset):
	case !frame.runsThrough(p.point, payload):
		p.contradicted = true
	case frame.end.Offset > p.point.Offset:
		p.continued = true
	}
}

// splitBranches gives each branch a generation of its own.
func (t *Transcript) splitBranches(probes map[probeKey][]*probe) {
	var branches []*Generation
	for _, g := range t.Generations {
		branches = append(branches, g.split(probes[probeKey{t.key(), g.label}])...)
	}
	t.Generations = append(t.Generations, branches...)
}

// split narrows g to its longest branch, and returns the others.
func (g *Generation) split(probes []*probe) (others []*Generation) {
	for _, l := range g.leaves {
		isBranch := slices.ContainsFunc(probes, func(p *probe) bool {
			return p.point == l.tip && p.contradicted && !p.continued
		})
		if isBranch && l.tip != g.tip {
			branch := &Generation{label: g.label}
			branch.narrowTo(l)
			others = append(others, branch)
		}
	}
	if len(others) == 0 {
		return nil
	}
	g.branched = true
	for _, l := range g.leaves {
		if l.tip == g.tip {
			g.narrowTo(l)
		}
	}
	return others
}

func (g *Generation) narrowTo(l leaf) {
	g.branched = true
	g.tip = l.tip
	g.log = l.log
	g.Time = l.time
	g.timed = l.timed
	g.SeenBytes = l.seenBytes
	g.capturedMicros = l.capturedMicros
}

// orderBranches sorts neighbouring branches that different homes recorded by their
// last records, since one home may have captured its branch long after it was written.
func orderBranches(generations []*Generation) {
	for start := 0; start < len(generations); {
		first := generations[start]
		end := start + 1
		severalLogs := false
		for end < len(generations) && generations[end].label == first.label {
			severalLogs = severalLogs || generations[end].log != first.log
			end++
		}
		branches := generations[start:end]
		untimed := slices.ContainsFunc(branches, func(g *Generation) bool { return !g.timed })
		if severalLogs && !untimed {
			slices.SortStableFunc(branches, func(a, b *Generation) int {
				return cmp.Compare(a.Time.UnixMicro(), b.Time.UnixMicro())
			})
		}
		start = end
	}
}
