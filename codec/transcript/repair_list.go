package transcript

import (
	"fmt"
	"slices"
)

// mendList mends the pairs of Codex and Gemini.
func (m *mender) mendList() {
	for _, f := range errorsOf(checkList(m.rows)) {
		r := f.row
		id := f.block.id
		wanted := resultBlock
		name := "call's result"
		if f.kind == kindOrphan {
			wanted = callBlock
			name = "result's call"
		}
		switch recorded := m.earlier.halves[halfKey{id: id, kind: wanted}]; {
		case f.kind == kindApart:
			r.dropped, m.after[f.partner] = true, append(m.after[f.partner], m.newRow(m.textOf(r), r))
			m.say(r, "moved a result to after its call: %s", id)
		case recorded != nil && !m.again(f):
			m.reviveHalf(recorded, r, wanted)
			m.say(r, "put back the %s from the recorded copy: %s", name, id)
		case f.kind == kindUnanswered && m.answer(r, f.block):
			m.say(r, "added an error as the result of a call that had none: %s", id)
		case m.dialect == Gemini:
			m.dropBlocks(r, func(b block) bool { return b == f.block })
			m.say(r, "dropped %s", f.cause)
		default:
			r.dropped = true
			m.say(r, "dropped %s", f.cause)
		}
	}
}

func (m *mender) reviveHalf(recorded, partner *row, kind blockKind) {
	if !m.lacks(recorded) { // it held another half too
		return
	}
	neighbour := m.neighbourOf(recorded)
	r := m.newRow(m.textOf(recorded), partner)
	switch {
	case neighbour != nil && (neighbour.index < partner.index) == (kind == callBlock):
		m.after[neighbour] = append(m.after[neighbour], r)
	case kind == callBlock:
		m.before[partner] = append(m.before[partner], r)
	default:
		m.after[partner] = append(m.after[partner], r)
	}
}

// answer reports false for a kind of call whose result has a form of its own.
func (m *mender) answer(call *row, b block) bool {
	id := jsonOf(b.id)
	at := lookup(m.textOf(call), "timestamp").Raw
	var text []byte
	switch outputs := map[string]string{"function_call": "function_call", "local_shell_call": "function_call", "custom_tool_call": "custom_tool_call"}; {
	case m.dialect == Gemini:
		part := fmt.Sprintf(`{"functionResponse":{"id":%s,"name":%s,"response":{"error":%q}}}`, id, jsonOf(b.tool), lostResult)
		// All the results of one message must be in the next.
		if next := m.resultsAfter(call); next != nil {
			text = m.textOf(next)
			content := lookup(text, "content")
			m.setText(next, replaceValue(text, content, content.Raw[:len(content.Raw)-1]+","+part+"]"))
			return true
		}
		text = fmt.Appendf(nil, `{"id":%s,"timestamp":%s,"type":"user","content":[%s]}`, jsonOf(call.messageID+"-results"), at, part)
	case outputs[b.tool] != "":
		text = fmt.Appendf(nil, `{"timestamp":%s,"type":"response_item","payload":{"type":"%s_output","call_id":%s,"output":%q}}`,
			at, outputs[b.tool], id, lostResult)
	default:
		return false
	}
	m.after[call] = append(m.after[call], m.newRow(text, call))
	return true
}

// resultsAfter returns the message after a call, if that has results.
func (m *mender) resultsAfter(call *row) *row {
	if added := m.after[call]; len(added) > 0 && added[0].role == user {
		return added[0]
	}
	rest := m.rows[call.index+1:]
	i := slices.IndexFunc(rest, (*row).isMessage)
	if i >= 0 && rest[i].role == user && len(rest[i].blocks) > 0 && lookup(m.textOf(rest[i]), "content").IsArray() {
		return rest[i]
	}
	return nil
}
