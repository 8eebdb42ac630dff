package session

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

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

// rivalKey is the same for files of which a reader takes only one: a session's main
// transcripts, and its other files of one name.
type rivalKey struct {
	session string
	name    string
}

func (t *Transcript) rivalKey() rivalKey {
	if t.Role == transcript.MainFile {
		return rivalKey{session: t.Session}
	}
	return rivalKey{session: t.Session, name: filepath.Base(t.Path)}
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
	finder := conversationFinder{document: strings.HasSuffix(plan.Transcript.Path, ".json")}
	err := c.eachFrame(plan, finder.add)
	if err != nil || finder.foundInRest() { // errFound, or a failure to read
		return hasConversation
	}
	return hasBytes
}

// errFound stops the reading at the first line of a conversation.
var errFound = errors.New("found a conversation")

// conversationFinder searches a file, a frame at a time, for anything said or called.
type conversationFinder struct {
	// document is true for a chat that Gemini CLI saved as one JSON value.
	document bool
	rest     []byte
}

func (f *conversationFinder) add(frame []byte) error {
	f.rest = append(f.rest, frame...)
	if f.document || bytes.IndexByte(frame, '\n') < 0 {
		return nil
	}
	end := bytes.LastIndexByte(f.rest, '\n') + 1
	if holdsConversation(f.rest[:end]) {
		return errFound
	}
	f.rest = slices.Delete(f.rest, 0, end)
	return nil
}

func (f *conversationFinder) foundInRest() bool {
	if !f.document || !gjson.ValidBytes(f.rest) {
		return holdsConversation(f.rest)
	}
	messages := gjson.GetBytes(f.rest, "messages.@ugly").Array()
	return slices.ContainsFunc(messages, func(message gjson.Result) bool {
		return holdsConversation([]byte(message.Raw))
	})
}

func holdsConversation(lines []byte) bool {
	for entry := range transcript.Entries(lines) {
		switch entry.Kind {
		case transcript.Prompt, transcript.Reply, transcript.Call, transcript.Result, transcript.Summary:
			return true
		case transcript.Injected:
			if entry.Sidechain { // a subagent's task
				return true
			}
		}
	}
	return false
}
