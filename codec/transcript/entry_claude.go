package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// syntheticModel marks a message that the client made up, and the API never sent.
const syntheticModel = "<synthetic>"

func (r *entryReader) readClaude() {
	f := r.fields
	r.shared.Record = f["uuid"].Str
	r.shared.Dir = f["cwd"].Str
	r.shared.Parent = cmp.Or(f["parentUuid"].Str, f["leafUuid"].Str)
	r.shared.Sidechain = f["isSidechain"].Bool()
	switch kind := f["type"].Str; {
	case f["subtype"].Str == "compact_boundary":
		metadata := f["compactMetadata"]
		r.add(Boundary, "").Compaction = Compaction{metadata.Get("trigger").Str, metadata.Get("preTokens").Int(), metadata.Get("postTokens").Int()}
	case f["isCompactSummary"].Bool():
		r.addText(Summary, textOf(f["message"].Get("content")))
	case f["isApiErrorMessage"].Bool():
		r.addText(Failure, textOf(f["message"].Get("content")))
	case kind == "attachment" && f["attachment"].Get("type").Str == "queued_command":
		r.addClaudePrompt(textOf(f["attachment"].Get("prompt")))
	case kind == "user":
		r.addClaudeContent(f["message"].Get("content"), r.addClaudePrompt)
	case kind == "assistant":
		r.readClaudeReply(fieldsOf(f["message"], nil))
	case kind == "ai-title", kind == "summary":
		r.addText(Title, cmp.Or(f["aiTitle"].Str, f["summary"].Str))
	case kind == "custom-title":
		r.addText(Name, f["customTitle"].Str)
	}
}

func (r *entryReader) readClaudeReply(message map[string]gjson.Result) {
	r.shared.MessageID = message["id"].Str
	r.shared.Model = message["model"].Str
	r.addClaudeContent(message["content"], func(text string) { r.addText(Reply, text) })
	if usage := message["usage"]; usage.IsObject() && r.shared.Model != syntheticModel {
		r.add(Usage, "").Tokens = Tokens{
			Input: usage.Get("input_tokens").Int(), Output: usage.Get("output_tokens").Int(),
			CacheRead: usage.Get("cache_read_input_tokens").Int(), CacheWrite: usage.Get("cache_creation_input_tokens").Int(),
		}
	}
}

func (r *entryReader) addClaudeContent(content gjson.Result, addText func(string)) {
	addText(content.Str)
	eachElement(content, func(block gjson.Result) {
		switch kind := block.Get("type").Str; {
		case kind == "text":
			addText(block.Get("text").Str)
		case strings.HasSuffix(kind, "tool_use"):
			r.addCall(block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
		case strings.HasSuffix(kind, "tool_result"):
			output := block.Get("content")
			failed := block.Get("is_error").Bool() || output.IsObject() && strings.HasSuffix(output.Get("type").Str, "_error")
			r.addResult(block.Get("tool_use_id").Str, textOf(output), failed)
		}
	})
}

func (r *entryReader) addClaudePrompt(text string) {
	openings := [...]string{
		"<local-command-", "<bash-stdout>", "<bash-stderr>", "<system-reminder>", "<task-notification>", "<ide_", "[Request interrupted by user",
	}
	kind := Prompt
	if r.fields["isMeta"].Bool() || r.shared.Sidechain ||
		slices.ContainsFunc(openings[:], func(opening string) bool { return strings.HasPrefix(text, opening) }) {
		kind = Injected
	}
	r.addText(kind, text)
}
