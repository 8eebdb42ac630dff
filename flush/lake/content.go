package lake

import (
	"cmp"
	"slices"
)

// file is the generations of one transcript, oldest first.
type file []*generation

func (f file) newest() *generation { return f[len(f)-1] }

func (f file) isRefiled() bool { return f.newest().Refiled == f.newest().Captured }

// current returns the newest generation that holds a conversation, else the newest that is not empty, else the newest.
func (f file) current() content {
	best := f.contentOf(f.newest())
	for _, g := range slices.Backward(f) {
		if best.worth() == hasConversation {
			break
		}
		if c := f.contentOf(g); c.worth() > best.worth() {
			best = c
		}
	}
	return best
}

// content is a file as one generation had it.
type content struct {
	file file
	// parts are that generation, and then the earlier ones whose beginning it shares.
	parts []part
}

// part is a generation's lines before an offset.
type part struct {
	*generation
	end int64
}

func (f file) contentOf(g *generation) content {
	c := content{file: f, parts: []part{{g, never}}}
	end := g.BaseBytes
	for _, earlier := range slices.Backward(f) {
		if end > 0 && earlier.Lineage == g.Lineage && earlier.Number < g.Number {
			c.parts = append(c.parts, part{earlier, end})
			end = min(end, earlier.BaseBytes)
		}
	}
	return c
}

// worth says how much a content has. More is better.
type worth int

const (
	isEmpty worth = iota
	hasBytes
	hasConversation
)

func (c content) worth() worth {
	switch {
	case slices.ContainsFunc(c.parts, func(p part) bool { return p.Conversation < p.end }):
		return hasConversation
	case c.parts[0].SizeBytes > 0:
		return hasBytes
	default:
		return isEmpty
	}
}

// worthAsPage corrects the worth by which a file is ranked among its rivals.
func (c content) worthAsPage() worth {
	switch header := c.parts[len(c.parts)-1]; {
	case header.Continues == header.Name: // see transcript.IsMisnamed
		return isEmpty
	case header.LaterPage == 1 && c.worth() == hasBytes:
		return hasConversation
	default:
		return c.worth()
	}
}

// beats reports whether c is current rather than the content of a rival file.
func (c content) beats(rival content) bool {
	return cmp.Or(
		cmp.Compare(c.worthAsPage(), rival.worthAsPage()),
		cmp.Compare(c.parts[0].LatestRecord, rival.parts[0].LatestRecord),
		cmp.Compare(c.file.newest().Captured, rival.file.newest().Captured),
		cmp.Compare(c.parts[0].ID, rival.parts[0].ID),
	) > 0
}

// forked returns the time of the file's first record if older ones follow it, as copies do in a fork, and else 0.
func (c content) forked() int64 {
	var opened int64
	earliestItem := int64(never)
	for _, p := range c.parts { // towards the file's start
		if p.Opening < p.end {
			opened = p.Opened
		}
		earliestItem = min(earliestItem, p.EarliestItem)
	}
	if opened-openingSlack.Microseconds() < earliestItem {
		return 0
	}
	return opened
}

// earlierPages returns the parts of the session's other files that c continues.
func (c content) earlierPages(files map[int64]file) (parts []part) {
	seen := map[int64]bool{}
	for len(c.parts) > 0 {
		header := c.parts[len(c.parts)-1]
		seen[header.File] = true
		c = content{}
		for id, f := range files {
			isBase := f.newest().Name == header.Continues && f.newest().Rivals == mainFiles && !seen[id] && !f.isRefiled()
			if isBase && (c.file == nil || f.current().beats(c)) {
				c = f.current()
			}
		}
		for _, p := range c.parts {
			parts = append(parts, part{p.generation, min(p.end, header.ContinuesBytes)})
		}
	}
	return parts
}
