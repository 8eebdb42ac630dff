package transcript

import (
	"strings"

	"github.com/tidwall/gjson"
)

// listChange is what one of Gemini's records does to its list of messages, in the order of these fields.
type listChange struct {
	clears  bool
	rewinds bool
	// rewindTo is the first message that goes. All do if it is not in the list.
	rewindTo string
	// saved messages are added, or take the place of those with their ids.
	saved   []listed
	patches []listed
	removed []string
	// ordered messages go to the end of the list, in this order.
	ordered []string
}

// listed is a message, or a patch to one.
type listed struct {
	id   string
	role role
	// row has the message, and contentRow its content. That is nil in a patch that leaves the content alone.
	row, contentRow *row
	content         []block
	// calls are those in "toolCalls", which the client answers by itself.
	calls []block
	words bool
}

func (geminiDialect) hasHeader() bool { return true }

func (geminiDialect) describe(r *row, record *Object) {
	r.dialect = Gemini
	change := &listChange{}
	save := func(message gjson.Result) { change.saved = append(change.saved, geminiMessageIn(r, objectOf(message))) }
	switch messages := record.Get("$set").Get("messages"); {
	case record.Get("projectHash").Str != "" && record.Get("sessionId").Str != "":
		r.role = header
		eachElement(record.Get("messages"), save)
	case record.Has("$rewindTo"):
		change.rewinds = true
		change.rewindTo = strings.Clone(record.Text("$rewindTo"))
	case record.Get("$patch").IsObject():
		change.readPatch(r, objectOf(record.Get("$patch")))
	case messages.IsArray():
		change.clears = true
		eachElement(messages, save)
	case record.Text("id") != "":
		message := geminiMessageIn(r, record)
		change.saved = []listed{message}
		r.role = message.role
		r.messageID = message.id
		r.blocks = append(append(r.blocks, message.calls...), message.content...)
		r.words = message.role == user && message.words
		r.reply = message.role == assistant
		if record.Text("type") == "error" {
			text := textOf(record.Get("content"))
			r.rejection = newRejection(text, strings.Contains(text, "INVALID_ARGUMENT"), geminiRejections)
		}
	default:
		return
	}
	r.change = change
}

var geminiRejections = []rejectionRule{{
	texts:    []string{"number of function response parts", "function response turn comes immediately", "function call turn comes immediately"},
	explains: finding.isPairing,
}}

func (c *listChange) readPatch(r *row, patch *Object) {
	if patch.Text("id") != "" {
		c.patches = append(c.patches, geminiMessageIn(r, patch))
	}
	eachElement(patch.Get("updates"), func(update gjson.Result) { c.patches = append(c.patches, geminiMessageIn(r, objectOf(update))) })
	eachElement(patch.Get("removeIds"), func(id gjson.Result) { c.removed = append(c.removed, strings.Clone(id.Str)) })
	eachElement(patch.Get("orderIds"), func(id gjson.Result) { c.ordered = append(c.ordered, strings.Clone(id.Str)) })
}

func geminiMessageIn(r *row, message *Object) listed {
	l := listed{id: strings.Clone(message.Text("id")), role: other, row: r}
	switch message.Text("type") {
	case "user":
		l.role = user
	case "gemini":
		l.role = assistant
	}
	content := message.Get("content")
	if content.Exists() {
		l.contentRow = r
	}
	l.words = content.Type == gjson.String
	eachElement(content, func(part gjson.Result) {
		if b, ruled := geminiBlock(part); ruled {
			l.content = append(l.content, b)
		} else {
			l.words = true
		}
	})
	eachElement(message.Get("toolCalls"), func(call gjson.Result) {
		if b, ruled := geminiBlock(call); ruled {
			l.calls = append(l.calls, b)
		}
	})
	return l
}

func geminiBlock(part gjson.Result) (b block, ruled bool) {
	if call := part.Get("functionCall"); call.Exists() {
		part = call
	} else if response := part.Get("functionResponse"); response.Exists() {
		part = response
		b.kind = resultBlock
	}
	b.id = strings.Clone(part.Get("id").Str)
	b.tool = strings.Clone(part.Get("name").Str)
	b.settled = part.Get("result").Type != gjson.Null
	return b, b.id != ""
}
