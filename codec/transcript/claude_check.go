package transcript

import (
	"fmt"
	"slices"
)

func (c *conversation) check(earlier *copies) []finding {
	found := append(c.checkParents(earlier), c.checkRoot(earlier)...)
	lastTurn := int32(0)
	lastWords := int32(-1)
	for _, r := range c.chain {
		lastTurn = r.turn
		if r.words {
			lastWords = r.turn
		}
	}
	for _, r := range c.rows {
		for _, b := range r.blocks {
			f := finding{row: r, block: b}
			switch {
			case r.shadowed || r.dialect != Claude:
			case b.kind == thinkingBlock:
				f.kind, f.cause = checkThinking(r, b, earlier)
			case b.kind == resultBlock:
				f = c.checkResult(f)
			case c.lacksResult(r, b):
				f.kind = kindUnanswered
				f.cause = fmt.Sprintf("a call with no result: %s %s", b.tool, b.id)
				if r.turn == lastTurn && lastWords < r.turn {
					f.excuse = excuseInFlight
				}
			}
			// A rewind can leave a call unanswered. What else is on a dead branch fails once that branch is resumed.
			if !r.live && (r.index < c.compacted || f.kind == kindUnanswered) {
				f.excuse = excuseDead
			}
			if f.kind != "" {
				found = append(found, f)
			}
		}
	}
	for _, r := range c.live {
		found = append(found, checkContent(r)...)
	}
	return found
}

// lacksResult leaves a result that is there, but out of place, to checkResult.
func (c *conversation) lacksResult(call *row, b block) bool {
	result := c.half(call, b.id, resultBlock)
	return result == nil || call.live && !result.live && !b.server
}

func (c *conversation) checkParents(earlier *copies) (found []finding) {
	cut := map[*row]bool{}
	messages := 0
	before := (*row)(nil)
	for _, r := range c.breaks {
		cut[r] = true
	}
	for _, r := range c.chain {
		if cut[r] && (messages > 0 || before.role == boundary) {
			f := finding{kind: kindUnreachable, row: r, partner: before}
			f.cause = fmt.Sprintf("parent %s is missing, which leaves %s of history unreachable", r.parent, plural(messages, "message"))
			if c.byUUID[r.parent] != nil {
				f.cause = fmt.Sprintf("parent %s leads back here, which leaves %s of history unreachable", r.parent, plural(messages, "message"))
			} else if r.role == progress && earlier.latest(r.parent) == nil && isBridged(r, before) {
				f.excuse = "None: Claude Code goes on from the record before."
			}
			found = append(found, f)
		}
		before = r
		if r.isMessage() {
			messages++
		}
	}
	begun := false
	for _, r := range c.rows {
		if begun && r.isMessage() && !r.live && !r.summary && r.parent != "" && c.byUUID[r.parent] == nil {
			found = append(found, finding{kind: kindUnreachable, row: r, cause: "parent " + r.parent + " is missing", excuse: excuseDead})
		}
		begun = begun || r.isMessage()
	}
	return found
}

// checkRoot compares the chain's first record with its recorded copies, which alone can show that it was not the first.
func (c *conversation) checkRoot(earlier *copies) []finding {
	if len(c.chain) == 0 || c.chain[0].role == boundary || c.chain[0].summary {
		return nil
	}
	r := c.chain[0]
	for _, version := range earlier.byUUID[r.uuid] {
		if parent := c.byUUID[version.parent]; r.parent == "" && parent != nil && !parent.live {
			const cause = "the link to its parent is gone, which leaves all earlier history unreachable"
			return []finding{{kind: kindUnreachable, row: r, partner: parent, cause: cause}}
		}
	}
	if earlier.latest(r.parent) == nil || c.byUUID[r.parent] != nil {
		return nil
	}
	return []finding{{
		kind: kindUnreachable, row: r, cause: "the file's beginning has been cut off",
		excuse: "None, if that was meant. An earlier generation in the record has it.",
	}}
}

func checkThinking(r *row, b block, earlier *copies) (kind, cause string) {
	if !b.settled {
		return kindUnsigned, "thinking with no signature"
	}
	if original := earlier.signed(r); original != nil && !slices.Contains(original.blocks, b) {
		return kindChanged, "thinking differs from the recorded copy"
	}
	return "", ""
}

func (c *conversation) checkResult(f finding) finding {
	result := f.row
	id := f.block.id
	call := c.half(result, id, callBlock)
	f.partner = call
	switch {
	case call == nil || result.live && !call.live:
		f.kind = kindOrphan
		f.cause = "a result with no call: " + id
	case !call.live || c.half(result, id, resultBlock) != result && !result.onChain:
	case c.half(result, id, resultBlock) != result:
		f.kind = kindOrphan
		f.cause = "a second result for one call: " + id
		f.partner = nil
	case f.block.server:
		// The loader does not fetch such a result by its id, so one that it leaves out is a fault too.
		f.kind, f.cause = c.checkServerPair(call, result)
		if f.kind != "" {
			f.row = call
			f.partner = result
		}
	case result.joined != call.joined || result.onChain && call.onChain && descends(call, result):
		f.kind = kindApart
		f.cause = fmt.Sprintf("a result that does not follow its call on line %d: %s", call.line, id)
		f.row = call
		f.partner = result
	}
	return f
}

func (c *conversation) checkServerPair(call, result *row) (kind, cause string) {
	parts := func(r *row) bool {
		// Across two responses, reminders travel with the client's results.
		return r.words || r.role == injection || r.role == reminder && call.messageID == result.messageID ||
			r.role == assistant && r.messageID != call.messageID && r.messageID != result.messageID
	}
	apart := fmt.Sprintf("server call and result are apart: other messages lie between it and line %d", result.line)
	if call.index < result.index && slices.ContainsFunc(c.rows[call.index+1:result.index], func(r *row) bool { return r.live && parts(r) }) {
		return kindApart, apart
	}
	if !result.live || !descends(result, call) {
		return kindMisparented, fmt.Sprintf("server call and result are wrongly parented: line %d does not follow from the call", result.line)
	}
	for r := result; r != call; r = r.up {
		if r != result && parts(r) {
			return kindApart, apart
		}
	}
	return "", ""
}

// descends reports whether r is the ancestor, or comes from it.
func descends(r, ancestor *row) bool {
	for r != nil && r.depth > ancestor.depth {
		r = r.up
	}
	return r == ancestor
}
