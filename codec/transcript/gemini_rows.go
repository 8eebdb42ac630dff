package transcript

import (
	"strings"

	"github.com/tidwall/gjson"
)

func (geminiDialect) hasHeader() bool { return true }

func (geminiDialect) check(rows []*row, _ *copies) []finding { return checkList(rows) }

func (geminiDialect) mend(m *mender) { m.mendList() }

func (geminiDialect) describe(r *row, record *Object) {
	r.dialect = Gemini
	switch messages := record.Get("$set").Get("messages"); {
	case record.Get("projectHash").Str != "" && record.Get("sessionId").Str != "":
		r.role = header
	case record.Get("$rewindTo").Exists():
		r.role = rewind
		r.parent = strings.Clone(record.Get("$rewindTo").Str)
	case messages.IsArray():
		r.role = boundary
		eachElement(messages, func(message gjson.Result) { r.addGeminiBlocks(message.Get("toolCalls"), message.Get("content")) })
		r.words = false
	case record.Text("id") != "" && (record.Text("type") == "user" || record.Text("type") == "gemini"):
		r.role = user
		r.messageID = strings.Clone(record.Get("id").Str)
		if record.Get("type").Str == "gemini" {
			r.role = assistant
		}
		r.addGeminiBlocks(record.Get("toolCalls"), record.Get("content"))
		r.words = r.role == user && (r.words || record.Get("content").Type == gjson.String)
	}
}

func (r *row) addGeminiBlocks(calls, content gjson.Result) {
	add := func(part gjson.Result) {
		if b, ruled := geminiBlock(part); ruled {
			r.blocks = append(r.blocks, b)
		} else {
			r.words = true
		}
	}
	eachElement(calls, add)
	eachElement(content, add)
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
