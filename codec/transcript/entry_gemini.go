package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// geminiContext opens what the client begins a chat with, which is the only place that names the working folder.
const geminiContext = "<session_context>"

// readGemini reads a message, which is written again whenever it changes. The lists
// that "$set" writes hold only copies of messages, and what the client adds.
func (r *entryReader) readGemini() {
	f := r.fields
	r.shared.Record = f["id"].Str
	switch f["type"].Str {
	case "user":
		if text := textOf(f["content"]); strings.HasPrefix(text, geminiContext) {
			r.addGeminiWorkspace(text)
		} else {
			r.addText(Prompt, text)
		}
	case "error":
		r.addText(Failure, textOf(f["content"]))
	case "gemini":
		r.shared.MessageID = f["id"].Str
		r.shared.Model = f["model"].Str
		r.addText(Reply, textOf(f["content"]))
		eachElement(f["toolCalls"], r.addGeminiCall)
		if tokens := f["tokens"]; tokens.IsObject() {
			cached := tokens.Get("cached").Int()
			r.add(Usage, "").Tokens = Tokens{
				Input: tokens.Get("input").Int() - cached, Output: tokens.Get("output").Int() + tokens.Get("thoughts").Int(), CacheRead: cached,
			}
		}
	}
}

func (r *entryReader) addGeminiCall(call gjson.Result) {
	id := call.Get("id").Str
	r.addCall(id, call.Get("name").Str, call.Get("args").Raw)
	if result := call.Get("result"); result.IsArray() {
		response := result.Get("0.functionResponse.response")
		r.addResult(id, cmp.Or(response.Get("output").Str, response.Get("error").Str, response.Raw), call.Get("status").Str == "error")
	}
}

// readGeminiChange reads a rewind, a title, or the client's context.
func (r *entryReader) readGeminiChange() {
	if id := r.fields["$rewindTo"].Str; id != "" {
		r.add(Rewind, "").Parent = id
	}
	set := r.fields["$set"]
	r.addText(Title, set.Get("summary").Str)
	if context := set.Get("messages.0.content.0.text").Str; strings.HasPrefix(context, geminiContext) {
		r.addGeminiWorkspace(context)
	}
}

func (r *entryReader) addGeminiWorkspace(context string) {
	_, folders, _ := strings.Cut(context, "**Workspace Directories:**\n  - ")
	first, _, _ := strings.Cut(folders, "\n")
	r.addText(Workspace, first)
}
