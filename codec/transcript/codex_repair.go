package transcript

import (
	"fmt"
	"slices"
)

// mend takes the first step that has work: each can change what the later ones see.
func (codexDialect) mend(m *mender, faults []finding) {
	before := len(m.changes)
	each := func(wanted func(finding) bool, remedy func(finding)) func() {
		return func() {
			for _, f := range faults {
				if wanted(f) {
					remedy(f)
				}
			}
		}
	}
	for _, step := range []func(){
		m.stripReasoning,
		each(finding.isPairing, m.mendCodexPair),
		each(ofKind(kindUnnumbered, kindRepeated), m.renumber),
		each(ofKind(kindSkipped), m.fillGap),
	} {
		step()
		if len(m.changes) > before {
			return
		}
	}
}

func (m *mender) stripReasoning() {
	isStripped := func(b block) bool { return m.options.strips(b.strippedAs()) }
	var stripped []*row
	for _, r := range m.rows {
		// What a compaction has replaced is not sent, and other files may point past it.
		if r.live && slices.ContainsFunc(r.blocks, isStripped) {
			r.dropped = true
			stripped = append(stripped, r)
		}
	}
	if len(stripped) > 0 {
		m.say(stripped[0], "stripped %s of reasoning, from here on", plural(len(stripped), "record"))
	}
}

func (m *mender) mendCodexPair(f finding) {
	r := f.row
	switch {
	case f.kind == kindApart:
		r.dropped = true
		m.after[f.partner] = append(m.after[f.partner], m.newRow(m.textOf(r), r))
		m.say(r, "moved a result to after its call: %s", f.block.id)
	case m.reviveHalf(f):
	case f.kind == kindUnanswered && m.answerCodex(r, f.block):
		m.say(r, "added an error as the result of a call that had none: %s", f.block.id)
	default:
		r.dropped = true
		m.say(r, "dropped %s", f.cause)
	}
}

// codexOutputs are the types of the results that are plain text, by the type of their call.
var codexOutputs = [...][2]string{
	{"function_call", "function_call_output"},
	{"local_shell_call", "function_call_output"},
	{"custom_tool_call", "custom_tool_call_output"},
}

// answerCodex reports false for a kind of call whose result has a form of its own.
func (m *mender) answerCodex(call *row, b block) bool {
	i := slices.IndexFunc(codexOutputs[:], func(types [2]string) bool { return types[0] == b.tool })
	if i < 0 {
		return false
	}
	text := fmt.Appendf(nil, `{"timestamp":%s,"type":"response_item","payload":{"type":%q,"call_id":%s,"output":%q}}`,
		jsonOf(lookup(m.textOf(call), "timestamp").Str), codexOutputs[i][1], jsonOf(b.id), lostResult)
	place := m.placeOfResult(call)
	m.after[place] = append(m.after[place], m.newRow(text, place))
	return true
}

// placeOfResult returns the row before the first free ordinal in the call's step, so that no other need change, or else the call.
func (m *mender) placeOfResult(call *row) *row {
	previous := call
	for _, r := range m.rows[call.index+1:] {
		if !r.numbered {
			continue
		}
		if r.ordinal-previous.ordinal > 1+int64(len(m.after[previous])) {
			return previous
		}
		if r.isMessage() && len(r.blocks) == 0 || r.role == boundary {
			break
		}
		previous = r
	}
	return call
}

// reviveHalf puts back the recorded partner of a call or a result of Codex's or Gemini's, and reports whether there is one.
func (m *mender) reviveHalf(f finding) bool {
	wanted := resultBlock
	name := "call's result"
	if f.kind == kindOrphan {
		wanted = callBlock
		name = "result's call"
	}
	recorded := m.earlier.halves[halfKey{id: f.block.id, kind: wanted}]
	if recorded == nil {
		return false
	}
	if m.revived[recorded] && !m.again(f) { // it held another half too
		return true
	}
	if !m.lacks(recorded) || m.again(f) {
		return false
	}
	m.revived[recorded] = true
	partner := f.row
	neighbour := m.neighbourOf(recorded)
	r := m.newRow(m.textOf(recorded), partner)
	switch {
	case neighbour != nil && (neighbour.index < partner.index) == (wanted == callBlock):
		m.after[neighbour] = append(m.after[neighbour], r)
	case wanted == callBlock:
		m.before[partner] = append(m.before[partner], r)
	default:
		m.after[partner] = append(m.after[partner], r)
	}
	m.say(partner, "put back the %s from the recorded copy: %s", name, f.block.id)
	return true
}
