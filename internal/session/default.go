package session

import (
	"cmp"
	"errors"
	"iter"
	"path/filepath"
	"slices"

	"github.com/reel/reel/codec/transcript"
)

// content says how much a generation is worth restoring. The best comes first.
type content int

const (
	hasConversation content = iota
	hasBytes
	isEmpty
)

// Latest returns the plan of the default generation: the newest that holds a
// conversation, else the newest that is not empty, else the newest. With a time,
// only those count that had begun by then, and it reports false if none had.
func (t *Transcript) Latest() (Plan, bool) {
	if t.preferred == nil {
		return Plan{}, false
	}
	return t.Plan(t.preferred), true
}

// chooseDefaults picks each transcript's default generation, and sorts the transcripts.
func (c *Catalog) chooseDefaults() {
	rivals := map[rivalKey]int{}
	for _, t := range c.Transcripts {
		rivals[t.rivalKey()]++
	}
	for _, t := range c.Transcripts {
		// Most files have one version and no rival, and need not be read.
		if len(t.Generations) > 1 || rivals[t.rivalKey()] > 1 {
			c.chooseByContent(t)
			t.content = t.worthAsPage()
		} else if t.begun(t.newest()) {
			t.preferred = t.newest()
		}
	}
	roles := []transcript.Role{transcript.SidecarFile, transcript.SubagentFile, transcript.MainFile}
	slices.SortFunc(c.Transcripts, func(a, b *Transcript) int {
		return cmp.Or(
			cmp.Compare(slices.Index(roles, b.Role), slices.Index(roles, a.Role)),
			cmp.Compare(a.content, b.content),
			cmp.Or(b.preferred, b.newest()).recordTime().Compare(cmp.Or(a.preferred, a.newest()).recordTime()),
			cmp.Compare(b.capturedMicros, a.capturedMicros),
		)
	})
}

// worthAsPage corrects the content by which a file is ranked among its rivals.
func (t *Transcript) worthAsPage() content {
	switch {
	case transcript.IsMisnamed(t.Path, t.Lineage):
		return isEmpty
	case t.content == hasBytes && transcript.IsLaterPage(t.Path, t.Session):
		return hasConversation
	default:
		return t.content
	}
}

// rivalKey is the same for files of which a reader takes only one: a session's main
// transcripts, and its other files of one name.
type rivalKey struct {
	session string
	name    string
}

func (t *Transcript) rivalKey() rivalKey { return rivalKeyOf(t.Session, t.Role, t.Path) }

func rivalKeyOf(session string, role transcript.Role, path string) rivalKey {
	if role == transcript.MainFile {
		return rivalKey{session: session}
	}
	return rivalKey{session: session, name: filepath.Base(path)}
}

// Current returns the files that a reader takes: the best of each set of rivals, the main transcript first.
func (c *Catalog) Current() (current []*Transcript) {
	taken := map[rivalKey]bool{}
	for _, t := range c.Transcripts {
		if !taken[t.rivalKey()] {
			taken[t.rivalKey()] = true
			current = append(current, t)
		}
	}
	return current
}

// begun reports whether the generation has anything up to the catalog's time.
func (t *Transcript) begun(g *Generation) bool {
	alwaysEmpty := g.SizeBytes() == 0 && len(t.Generations) == 1
	return t.at.IsZero() || alwaysEmpty || len(t.Plan(g).pieces) > 0
}

func (c *Catalog) chooseByContent(t *Transcript) {
	// Sidecars and prompt histories have no conversation to look for.
	best := hasConversation
	if t.Role == transcript.SidecarFile || t.Session == "" {
		best = hasBytes
	}
	t.content = isEmpty
	for _, g := range slices.Backward(t.Generations) {
		if !t.begun(g) {
			continue
		}
		found := c.contentOf(t.Plan(g), best)
		if t.preferred == nil || found < t.content {
			t.preferred = g
			t.content = found
		}
		if found == best {
			return
		}
	}
}

// contentOf assumes the best of bytes that it cannot read. Their loss is then
// reported by the restore, and not hidden behind an older generation.
func (c *Catalog) contentOf(plan Plan, best content) content {
	switch {
	case plan.Missing != nil:
		return best
	case plan.SizeBytes() == 0:
		return isEmpty
	case best == hasBytes:
		return hasBytes
	}
	reader := plan.reader()
	err := c.eachFrame(plan, func(text []byte) error {
		if holdsConversation(reader.Read(text)) {
			return errFound
		}
		return nil
	})
	if err != nil || holdsConversation(reader.Rest()) { // errFound, or a failure to read
		return hasConversation
	}
	return hasBytes
}

// errFound stops the reading at the first line of a conversation.
var errFound = errors.New("found a conversation")

func holdsConversation(lines iter.Seq[transcript.Line]) bool {
	for line := range lines {
		if slices.ContainsFunc(line.Entries, func(e transcript.Entry) bool { return e.IsConversation() }) {
			return true
		}
	}
	return false
}
