package transcript

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
)

// mend edits each message where its last version stands: in a record of its own, in a patch or in a new list.
func (geminiDialect) mend(m *mender, faults []finding) {
	g := geminiMender{mender: m, live: liveMessages(m.rows), answers: map[string]*listed{}}
	for _, f := range faults {
		id := f.block.id
		switch {
		case !f.isPairing():
		case f.kind == kindApart:
			g.answer(f.callMessage, g.takeResult(f))
			m.say(f.row, "moved a result to after its call: %s", id)
		case m.reviveHalf(f):
		case f.kind == kindUnanswered:
			const result = `{"functionResponse":{"id":%s,"name":%s,"response":{"error":%q}}}`
			g.answer(f.message, fmt.Sprintf(result, jsonOf(id), jsonOf(f.block.tool), lostResult))
			m.say(f.row, "added an error as the result of a call that had none: %s", id)
		default:
			g.takeResult(f)
			m.say(f.row, "dropped %s", f.cause)
		}
	}
}

// geminiMender mends the pairs of one reading of a Gemini transcript.
type geminiMender struct {
	*mender
	live []*listed
	// answers are the messages that it has added, by the id of the one with the calls.
	answers map[string]*listed
}

// geminiContent returns the content that a record last gives the message with an id.
func geminiContent(text []byte, id string) (content gjson.Result) {
	visit := func(value gjson.Result) {
		if message := objectOf(value); message.Text("id") == id && message.Has("content") {
			content = message.Get("content")
		}
	}
	visit(lookup(text))
	visit(lookup(text, "$patch"))
	eachElement(lookup(text, "$patch", "updates"), visit)
	eachElement(lookup(text, "$set", "messages"), visit)
	eachElement(lookup(text, "messages"), visit)
	return content
}

// takeResult removes a result from its message, and returns it.
func (g geminiMender) takeResult(f finding) (result string) {
	text := g.textOf(f.row)
	text, left := mapElements(text, geminiContent(text, f.message.id), func(part gjson.Result) string {
		if b, _ := geminiBlock(part); b == f.block && result == "" {
			result = part.Raw
			return ""
		}
		return part.Raw
	})
	g.setText(f.row, text)
	// An empty message is not sent. It stays if it hides an earlier version.
	isEarlierVersion := func(r *row) bool { return r.messageID == f.message.id }
	if left == 0 && f.row.messageID == f.message.id && !slices.ContainsFunc(g.rows[:f.row.index], isEarlierVersion) {
		f.row.dropped = true
	}
	return result
}

// answer adds a result to the message after a call's, since all its results must be there. It adds that message if there is none.
func (g geminiMender) answer(call *listed, result string) {
	next := g.resultsAfter(call)
	if next == nil {
		g.addAfter(call, result)
		return
	}
	text := g.textOf(next.contentRow)
	content := geminiContent(text, next.id)
	if len(content.Array()) > 0 {
		result = "," + result
	}
	g.setText(next.contentRow, replaceValue(text, content, content.Raw[:len(content.Raw)-1]+result+"]"))
	next.contentRow.dropped = false
}

func (g geminiMender) resultsAfter(call *listed) *listed {
	if added := g.answers[call.id]; added != nil {
		return added
	}
	i := 1 + slices.IndexFunc(g.live, func(l *listed) bool { return l.id == call.id })
	if i < len(g.live) && g.live[i].role == user && len(g.live[i].content) > 0 {
		return g.live[i]
	}
	return nil
}

func (g geminiMender) addAfter(call *listed, result string) {
	id := call.id + "-results"
	timestamp := jsonOf(lookup(g.textOf(call.row), "timestamp").Str)
	message := fmt.Sprintf(`{"id":%s,"timestamp":%s,"type":"user","content":[%s]}`, jsonOf(id), timestamp, result)
	added := &listed{id: id}
	g.answers[call.id] = added
	first := g.firstSaveOf(call)
	if first.messageID == call.id {
		added.contentRow = g.newRow([]byte(message), first)
		g.after[first] = append(g.after[first], added.contentRow)
	} else {
		added.contentRow = first
		isCall := func(element gjson.Result) bool { return element.Get("id").Str == call.id }
		g.insertAfter(first, isCall, message, "$set", "messages")
		g.insertAfter(first, isCall, message, "messages")
	}
	for _, r := range g.rows[first.index:] {
		if r.change != nil && len(r.change.ordered) > 0 {
			g.insertAfter(r, func(element gjson.Result) bool { return element.Str == call.id }, jsonOf(id), "$patch", "orderIds")
		}
	}
}

// firstSaveOf returns the row that gave a message its place in the list. Saving it again does not move it.
func (g geminiMender) firstSaveOf(message *listed) *row {
	first := message.row
	for _, r := range slices.Backward(g.rows[:message.row.index+1]) {
		if r.change == nil {
			continue
		}
		if slices.ContainsFunc(r.change.saved, func(l listed) bool { return l.id == message.id }) {
			first = r
		}
		if r.change.clears || r.change.rewindTo == message.id || slices.Contains(r.change.removed, message.id) {
			break
		}
	}
	return first
}

// insertAfter adds a value to the array at keys, after each element that is picked.
func (g geminiMender) insertAfter(r *row, picks func(gjson.Result) bool, value string, keys ...string) {
	text := g.textOf(r)
	text, _ = mapElements(text, lookup(text, keys...), func(element gjson.Result) string {
		if picks(element) {
			return element.Raw + "," + value
		}
		return element.Raw
	})
	g.setText(r, text)
}
