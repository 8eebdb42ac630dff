package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

func (codexDialect) hasHeader() bool { return true }

func (codexDialect) describe(r *row, record *Object) {
	payload := record.Get("payload")
	ordinal := record.Get("ordinal")
	r.numbered = ordinal.Type == gjson.Number
	r.ordinal = ordinal.Int()
	switch record.Text("type") {
	case "session_meta":
		r.dialect = Codex
		if payload.Get("id").Str != "" {
			r.role = header
		}
		r.paginated = payload.Get("history_mode").Str == "paginated"
		r.hasBase = payload.Get("history_base").IsObject()
	case "compacted":
		r.dialect = Codex
		r.role = boundary
	case "event_msg":
		r.dialect = Codex
		r.rejection = codexRejection(payload)
	case "turn_context":
		r.dialect = Codex
	case "response_item":
		r.dialect = Codex
		r.describeCodexItem(payload)
	}
}

func (r *row) describeCodexItem(payload gjson.Result) {
	item := payload.Get("type").Str
	id := payload.Get("call_id").Str
	r.role = assistant
	switch speaker := payload.Get("role").Str; {
	case id != "" && strings.HasSuffix(item, "_call"):
		r.blocks = []block{{kind: callBlock, id: strings.Clone(id), tool: strings.Clone(item)}}
		r.reply = true
	case id != "" && strings.HasSuffix(item, "_output"):
		r.role = user
		r.blocks = []block{{kind: resultBlock, id: strings.Clone(id)}}
	case item == "reasoning":
		r.blocks = []block{{kind: thinkingBlock, settled: true}}
		r.reply = true
	case speaker == "user":
		r.role = user
		r.words = true
	case speaker == "assistant":
		r.reply = true
	}
}

// beginsCodexMessage reports whether a fragment is of a prompt, a reply or a compaction.
func beginsCodexMessage(fragment []byte) bool {
	kind := gjson.GetBytes(fragment, "type").Str
	return kind == "compacted" || kind == "response_item" && gjson.GetBytes(fragment, "payload.type").Str == "message"
}

var codexRejections = []rejectionRule{
	{texts: []string{"No tool output found for"}, explains: ofKind(kindUnanswered, kindApart)},
	{texts: []string{"No tool call found for"}, explains: ofKind(kindOrphan, kindApart)},
	{
		texts: []string{"invalid_encrypted_content", "The encrypted content", "of type 'reasoning' was provided without", "Item with id 'rs_"},
		strip: stripThinking,
	},
}

func codexRejection(event gjson.Result) *rejection {
	var text string
	switch event.Get("type").Str {
	case "task_complete", "turn_complete":
		text = event.Get("error.message").Str
	case "error":
		text = event.Get("message").Str
	default:
		return nil
	}
	found := newRejection(text, strings.Contains(text, "invalid_request_error"), codexRejections)
	if found != nil { // Codex passes on the whole body of the response
		found.text = quoteRejection(cmp.Or(gjson.Get(text, "error.message").Str, text))
	}
	return found
}
