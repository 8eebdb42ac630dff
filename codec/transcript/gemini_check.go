package transcript

import (
	"cmp"
	"container/list"
	"slices"
)

// messageList is Gemini's list of messages, as its loader builds it from the changes in a file.
type messageList struct {
	order list.List // of *listed
	byID  map[string]*list.Element
}

// liveMessages returns the prompts, replies and results that a resume loads.
func liveMessages(rows []*row) (live []*listed) {
	l := &messageList{byID: map[string]*list.Element{}}
	for _, r := range rows {
		if r.change != nil {
			l.apply(r.change)
		}
	}
	for e := l.order.Front(); e != nil; e = e.Next() {
		if message := listedIn(e); message.role != other {
			live = append(live, message)
		}
	}
	return live
}

func listedIn(e *list.Element) *listed {
	message, _ := e.Value.(*listed)
	return message
}

func (l *messageList) apply(c *listChange) {
	for (c.clears || c.rewinds) && l.order.Len() > 0 {
		last := listedIn(l.order.Back()).id
		l.remove(last)
		if c.rewinds && last == c.rewindTo {
			break
		}
	}
	for _, message := range c.saved {
		if e := l.byID[message.id]; e != nil {
			e.Value = &message
		} else {
			l.byID[message.id] = l.order.PushBack(&message)
		}
	}
	for _, patch := range c.patches {
		if e := l.byID[patch.id]; e != nil {
			listedIn(e).patch(patch)
		}
	}
	for _, id := range c.removed {
		l.remove(id)
	}
	for _, id := range c.ordered {
		if e := l.byID[id]; e != nil {
			l.order.MoveToBack(e)
		}
	}
}

func (l *messageList) remove(id string) {
	if e := l.byID[id]; e != nil {
		l.order.Remove(e)
		delete(l.byID, id)
	}
}

func (l *listed) patch(p listed) {
	if p.contentRow != nil {
		l.contentRow = p.contentRow
		l.content = p.content
		l.words = p.words
	}
	l.calls = slices.Clone(l.calls) // the row keeps its own
	for _, patched := range p.calls {
		if i := slices.IndexFunc(l.calls, patched.hasSameID); i >= 0 {
			l.calls[i].settled = patched.settled
		}
	}
}

func (b block) hasSameID(other block) bool { return b.id == other.id }

// sentCalls returns the calls that the client sends: those in the content, if it has any.
func (l *listed) sentCalls() []block {
	if slices.ContainsFunc(l.content, func(b block) bool { return b.kind == callBlock }) {
		return l.content
	}
	return l.calls
}

// geminiCall is a call in the list, and what has become of it.
type geminiCall struct {
	block
	message *listed
	// step counts the runs of the model's messages. The results of one must come before the next.
	step     int
	answered bool
	// inCalls is true if it is in "toolCalls", so that the client can answer it.
	inCalls bool
}

func (geminiDialect) check(rows []*row, _ *copies) (found []finding) {
	for i, r := range rows {
		r.standing = standing{index: i, live: true} // a resume drops the record of an error, but not its cause
	}
	var calls []*geminiCall
	byID := map[string]*geminiCall{}
	step := 0
	lastWordsStep := -1
	previous := user
	for _, message := range liveMessages(rows) {
		if message.role == assistant && previous == user {
			step++
		}
		previous = message.role
		if message.role == assistant {
			for _, call := range callsOf(message, step) {
				calls = append(calls, call)
				byID[call.id] = call
			}
			continue
		}
		if message.words {
			lastWordsStep = step
		}
		found = append(found, checkGeminiResults(message, byID, step)...)
	}
	for _, call := range calls {
		if call.answered {
			continue
		}
		f := finding{kind: kindUnanswered, row: call.message.row, block: call.block, message: call.message, cause: "a call with no result: " + call.id}
		if call.inCalls {
			f.tolerance = "Gemini CLI answers the call with an error. On older clients: " + f.effect(Gemini)
		}
		if call.step == step && lastWordsStep < step {
			f.excuse = excuseInFlight
		}
		if !call.settled {
			found = append(found, f)
		}
	}
	return found
}

func callsOf(message *listed, step int) (calls []*geminiCall) {
	for _, b := range message.sentCalls() {
		call := &geminiCall{block: b, message: message, step: step}
		if i := slices.IndexFunc(message.calls, b.hasSameID); i >= 0 {
			call.inCalls = true
			call.settled = message.calls[i].settled
		}
		if b.kind == callBlock {
			calls = append(calls, call)
		}
	}
	return calls
}

func checkGeminiResults(message *listed, calls map[string]*geminiCall, step int) (found []finding) {
	for _, b := range message.content {
		if b.kind != resultBlock {
			continue
		}
		f := finding{kind: kindOrphan, row: cmp.Or(message.contentRow, message.row), block: b, message: message}
		switch call := calls[b.id]; {
		case call == nil:
			f.cause = "a result with no call: " + b.id
		case call.step == step: // the client drops a second one there
			call.answered = true
			continue
		case call.answered || call.settled:
			f.cause = "a second result for one call: " + b.id
		default:
			call.answered = true
			f.kind = kindApart
			f.cause = "a result that does not follow its call: " + b.id
			f.callMessage = call.message
		}
		found = append(found, f)
	}
	return found
}

// What today's client gets past was found by resuming damaged sessions with Gemini CLI 0.72.0, and reading its requests.
func (geminiDialect) weigh(found []finding, _ []*row, _ *copies) {
	for i, f := range found {
		switch f.kind {
		case kindUTF8:
			found[i].tolerance = "Gemini CLI reads U+FFFD in their place."
		case kindSurrogate:
			found[i].harm = "Gemini CLI sends it as it is, so the request is not valid Unicode."
		}
	}
}
