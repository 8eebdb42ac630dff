package transcript

import (
	"slices"

	"github.com/tidwall/gjson"
)

// mendConversation takes the first step that has work: each can change what the later ones see.
func (m *mender) mendConversation(c *conversation, faults []finding) {
	before := len(m.changes)
	each := func(remedies map[string]func(finding)) func() {
		return func() {
			for _, f := range faults {
				if remedy := remedies[f.kind]; remedy != nil && !f.row.dropped {
					remedy(f)
				}
			}
		}
	}
	p := pairMender{mender: m, conversation: c, regrouped: map[*row]bool{}, ends: map[int32]*row{}}
	for _, step := range []func(){
		each(map[string]func(finding){kindUnreachable: m.mendParent}),
		func() { m.strip(c) },
		each(map[string]func(finding){kindForeignID: func(f finding) { m.mendCallID(c, f) }}),
		each(map[string]func(finding){kindOrphan: p.mendOrphan}),
		each(map[string]func(finding){kindUnanswered: p.mendUnanswered}),
		each(map[string]func(finding){kindApart: p.regroup, kindMisparented: p.regroup}),
		each(map[string]func(finding){kindUnsigned: m.mendThinking, kindChanged: m.mendThinking}),
		each(map[string]func(finding){kindBlank: m.mendBlankText}),
		func() { m.dropUnboundThinking(c) },
	} {
		step()
		if len(m.changes) > before {
			break
		}
	}
	// A row that is dropped off the chain has no child to mark.
	pending := false
	for _, r := range c.live {
		pending = pending || r.dropped && r.edited
		if pending && !r.dropped {
			r.edited = true
			pending = false
		}
	}
}

func (m *mender) mendParent(f finding) {
	r := f.row
	if m.presentUUIDs[r.parent] == nil {
		if rows := m.revive(m.earlier.latest(r.parent), r); len(rows) > 0 {
			m.say(r, "put back %s from the recorded copy, as this one's parents", plural(len(rows), "record"))
			return
		}
	}
	for _, version := range slices.Backward(m.earlier.byUUID[r.uuid]) {
		if parent := m.presentUUIDs[version.parent]; parent != nil && parent.root != r.root {
			m.setParent(r, parent.uuid)
			m.say(r, "linked the record to the parent that it has in the recorded copy")
			return
		}
	}
	m.setParent(r, f.partner.uuid)
	m.say(r, "linked the record to the one before it, on line %d", f.partner.line)
}

func (m *mender) mendThinking(f finding) {
	r := f.row
	original := m.earlier.signed(f.row)
	place := slices.Index(r.thinking(), f.block)
	if original == nil || place < 0 || len(original.thinking()) != len(r.thinking()) {
		if m.dropBlocks(r, func(b block) bool { return b == f.block }) > 0 {
			m.say(r, "dropped a block: %s", f.cause)
		}
		return
	}
	var recorded []string
	eachElement(lookup(m.textOf(original), "message", "content"), func(part gjson.Result) {
		if b, ruled := claudeBlock(part); ruled && b.kind == thinkingBlock {
			recorded = append(recorded, part.Raw)
		}
	})
	m.editBlocks(r, func(b block, part gjson.Result) string {
		if b == f.block && place < len(recorded) {
			return recorded[place]
		}
		return part.Raw
	})
	m.say(r, "put back the recorded thinking block")
}

func (m *mender) dropUnboundThinking(c *conversation) {
	cut := false
	for _, r := range c.rows[c.compacted:] {
		cut = cut || r.cutsIn
		if cut && r.live {
			r.edited = true
			cut = false
		}
	}
	edit := slices.IndexFunc(c.live, func(r *row) bool { return r.edited })
	if edit < 0 {
		return
	}
	for _, r := range c.live[edit:] {
		if m.dropBlocks(r, func(b block) bool { return b.kind == thinkingBlock }) > 0 {
			m.say(r, "dropped thinking that follows an edit, since its signature covers what came before")
		}
	}
}

func (m *mender) strip(c *conversation) {
	unwanted := func(b block) bool { return m.options.strips(b.strippedAs()) }
	var first *row
	blocks := 0
	for _, r := range c.rows {
		if r.shadowed {
			continue
		}
		blocks += m.dropBlocks(r, unwanted)
		if blocks > 0 && first == nil {
			first = r
		}
	}
	if blocks > 0 {
		m.say(first, "stripped %s, from here on", plural(blocks, "block"))
	}
}
