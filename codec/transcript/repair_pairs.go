package transcript

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
)

// lostResult is all that a repair ever says in a tool's name.
const lostResult = "The result of this call was lost. It may or may not have run."

// pairMender mends the pairs of one reading of a Claude Code transcript.
type pairMender struct {
	*mender
	conversation *conversation
	regrouped    map[*row]bool
	ends         map[int32]*row // as far as each turn has been followed
}

func (p pairMender) mendOrphan(f finding) {
	recorded := p.earlier.halves[halfKey{id: f.block.id, kind: callBlock}]
	if !p.again(f) && p.conversation.half(f.row, f.block.id, resultBlock) == f.row {
		if f.partner != nil && f.row.up != nil && !f.partner.live {
			p.splice(p.move(f.partner, f.row), f.row.up)
			p.setParent(f.row, f.partner.uuid) // for one that is off the chain
			p.say(f.row, "brought the result's call back into the conversation, from line %d", f.partner.line)
			return
		} else if recorded != nil && f.partner == nil {
			p.restoreCall(recorded, f.row)
			return
		}
	}
	kept := false
	// Without its call, a parallel result is not loaded, though thinking was signed over it.
	f.row.edited = true
	if !f.row.live && (f.row.up == nil || f.row.up.live) && len(p.conversation.live) > 0 && p.conversation.live[0].index < f.row.index {
		f.row.cutsIn = true
	}
	p.editBlocks(f.row, func(b block, part gjson.Result) string {
		if b != f.block {
			return part.Raw
		}
		text := textOf(part.Get("content"))
		kept = !b.server && speaksForUser(text)
		if kept {
			return `{"type":"text","text":` + jsonOf(text) + `}`
		}
		return ""
	})
	if kept {
		p.say(f.row, "turned a result with no call into text, since it holds the user's words: %s", f.block.id)
	} else {
		p.say(f.row, "dropped %s", f.cause)
	}
}

// speaksForUser picks out a result in which the client passes on a person's answer, approval or refusal.
func speaksForUser(result string) bool {
	result = strings.TrimPrefix(strings.TrimPrefix(result, "<tool_use_error>"), "Error: ")
	return strings.HasPrefix(result, "The user ") || strings.HasPrefix(result, "User ") || strings.HasPrefix(result, "Your questions ")
}

func (p pairMender) restoreCall(recorded, result *row) {
	rows := p.revive(recorded, result)
	if len(rows) == 0 {
		p.restoreRecord(recorded)
	} else if call := rows[len(rows)-1]; !call.onChain && result.onChain && result.up != nil && len(p.conversation.byMessage[call.messageID]) == 0 {
		p.splice(call, result.up)
	}
	p.say(result, "put back the result's call from the recorded copy")
}

// restoreRecord is for a record that has lost a block. It keeps its place on the chain.
func (p pairMender) restoreRecord(recorded *row) {
	r := p.find(recorded)
	text := p.textOf(recorded)
	if current := p.textOf(r); r.words || r.role == assistant && len(current) > len(text) {
		return // it has more than the recorded one, which would be lost
	}
	p.setText(r, replaceValue(text, lookup(text, "parentUuid"), link(r.parent)))
}

// move returns a copy of r that lies before another row, and drops r.
func (p pairMender) move(r, before *row) *row {
	moved := *r
	r.dropped = true
	p.before[before] = append(p.before[before], &moved)
	return &moved
}

func (p pairMender) mendUnanswered(f finding) {
	call := f.row
	id := f.block.id
	if recorded := p.earlier.halves[halfKey{id: id, kind: resultBlock}]; recorded != nil && !p.again(f) {
		p.restoreResult(recorded, call)
		p.say(call, "put back the call's result from the recorded copy: %s", id)
		return
	}
	if f.block.server {
		p.dropBlocks(call, func(b block) bool { return b == f.block })
		p.say(call, "dropped a server call with no result: %s", id)
		return
	}
	last := p.endOfTurn(call)
	result := p.newRow(errorResult(p.textOf(call), id), call)
	result.edited, p.after[last] = true, append(p.after[last], result)
	p.splice(result, last)
	p.say(call, "added an error as the result of a call that had none: %s", id)
}

func (p pairMender) restoreResult(recorded, call *row) {
	rows := p.revive(recorded, call)
	if len(rows) == 0 {
		p.restoreRecord(recorded)
		return
	}
	// Older clients load only the chain, which may have gone on without the result.
	if result, last := rows[len(rows)-1], p.endOfTurn(call); !result.onChain && result.parent == last.uuid && last.next != nil && last.next.words {
		p.splice(result, last)
	}
}

// endOfTurn returns the last row on the chain that is part of the call's message, or a result in its turn.
func (p pairMender) endOfTurn(call *row) *row {
	last := cmp.Or(p.ends[call.turn], call)
	defer func() { p.ends[call.turn] = last }()
	for parts := p.conversation.byMessage[call.messageID]; !last.onChain && len(parts) > 0; parts = parts[1:] {
		if parts[0].onChain && parts[0].turn == call.turn {
			last = parts[0]
		}
	}
	for r := last.next; r != nil && r.turn == call.turn && !r.words; r = r.next {
		if r.isMessage() {
			last = r
		}
	}
	return last
}

// errorResult returns a record that answers a call, with the fields that place it in the call's session.
func errorResult(call []byte, id string) []byte {
	var sum []byte
	for _, seed := range [...]string{lookup(call, "uuid").Str + id, id + lostResult} {
		sum = binary.BigEndian.AppendUint64(sum, xxhash.Sum64String(seed))
	}
	sum[6], sum[8] = sum[6]&0x0f|0x40, sum[8]&0x3f|0x80 // the marks of a version 4 uuid
	text := []byte(`{"parentUuid":null`)
	for _, key := range [...]string{"isSidechain", "userType", "cwd", "sessionId", "version", "gitBranch", "agentId", "timestamp"} {
		if value := lookup(call, key); value.Exists() {
			text = fmt.Appendf(text, `,"%s":%s`, key, value.Raw)
		}
	}
	return fmt.Appendf(text, `,"type":"user","uuid":"%x-%x-%x-%x-%x",`+
		`"message":{"role":"user","content":[{"type":"tool_result","tool_use_id":%s,"content":%q,"is_error":true}]}}`,
		sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16], jsonOf(id), lostResult)
}

// regroup brings a call's message and its results together, and moves what lay between them to after it.
func (p pairMender) regroup(f finding) {
	call := f.row
	result := f.partner
	group := p.groupOf(call, result)
	stretch := p.stretchOf(group)
	if slices.ContainsFunc(slices.Concat(group, stretch), func(r *row) bool { return p.regrouped[r] }) {
		return // the next pass sees what is left
	}
	if p.again(f) || len(stretch) == 0 {
		for _, r := range []*row{call, result} {
			p.dropBlocks(r, func(b block) bool { return b.kind != thinkingBlock && b.id == f.block.id })
		}
		p.say(call, "dropped a call and its result, which could not be brought together: %s", f.block.id)
		return
	}
	between := slices.DeleteFunc(slices.Clone(stretch), func(r *row) bool { return slices.Contains(group, r) })
	order := slices.Concat(group, between)
	parent := stretch[0].parent
	next := stretch[len(stretch)-1].next
	for _, r := range order {
		p.setParent(r, parent)
		parent = r.uuid
		p.regrouped[r] = true
	}
	if next != nil {
		p.setParent(next, parent)
	}
	// They take each other's lines, so that all else stays where it is.
	lines := slices.SortedFunc(slices.Values(order), func(a, b *row) int { return a.index - b.index })
	for i, r := range order {
		p.rows[lines[i].index] = r
	}
	if len(between) == 0 {
		p.say(call, "linked the result on line %d to its call", result.line)
	} else {
		p.say(call, "moved %s from between a call and its result on line %d to after the message, and relinked them",
			plural(len(between), "record"), result.line)
	}
}

// groupOf returns the parts of the messages of both halves, each message followed by its client results.
func (p pairMender) groupOf(call, result *row) (group []*row) {
	c := p.conversation
	add := func(r *row) {
		if r != nil && !slices.Contains(group, r) {
			group = append(group, r)
		}
	}
	for _, half := range []*row{call, result} {
		parts := slices.Clone(c.byMessage[half.messageID])
		if len(parts) == 0 {
			parts = []*row{half}
		}
		if i, j := slices.Index(parts, result), slices.Index(parts, call); i >= 0 && i < j {
			parts = slices.Delete(slices.Insert(parts, j+1, result), i, i+1)
		}
		var results []*row
		for _, r := range parts {
			add(r)
			for _, b := range r.blocks {
				if b.kind == callBlock && !b.server {
					results = append(results, c.half(r, b.id, resultBlock))
				}
			}
		}
		slices.SortStableFunc(results, func(a, b *row) int { return cmp.Or(a, call).index - cmp.Or(b, call).index })
		for _, r := range results {
			add(r)
		}
	}
	return group
}

// stretchOf returns the chain from the first of the rows that is on it to the last,
// and on from there for as long as its lines lie before one of theirs.
func (p pairMender) stretchOf(group []*row) (stretch []*row) {
	var first *row
	left := 0
	lastIndex := 0
	for _, r := range group {
		lastIndex = max(lastIndex, r.index)
		if r.onChain {
			left++
			if first == nil || r.depth < first.depth {
				first = r
			}
		}
	}
	for r := first; r != nil && (left > 0 || r.index < lastIndex); r = r.next {
		stretch = append(stretch, r)
		if slices.Contains(group, r) {
			left--
		}
	}
	return stretch
}
