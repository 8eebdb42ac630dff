package transcript

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

func (r *entryReader) readCodex() {
	payload := fieldsOf(r.fields["payload"], nil)
	switch r.fields["type"].Str {
	case "session_meta", "turn_context":
		r.shared.Dir = payload["cwd"].Str
		r.shared.Model = payload["model"].Str
		e := r.add(Settings, "")
		e.Origin = cmp.Or(payload["forked_from_id"].Str, payload["id"].Str)
		e.Turn = payload["turn_id"].Str
	case "compacted":
		r.add(Boundary, "")
		r.addText(Summary, payload["message"].Str)
	case "response_item":
		r.readCodexItem(payload)
	case "event_msg":
		r.readCodexEvent(payload)
	}
}

func (r *entryReader) readCodexItem(item map[string]gjson.Result) {
	switch kind, id := item["type"].Str, item["call_id"].Str; {
	case kind == "message" && item["role"].Str == "assistant":
		r.addText(Reply, textOf(item["content"]))
	case id == "":
	case strings.HasSuffix(kind, "_call"):
		r.addCall(id, cmp.Or(item["name"].Str, strings.TrimSuffix(kind, "_call")), cmp.Or(item["arguments"].String(), item["input"].String(), item["action"].Raw))
	case strings.HasSuffix(kind, "_output"):
		output := textOf(item["output"])
		r.addResult(id, output, codexFailed(output))
	}
}

// readCodexEvent takes prompts from events, since the items mix them with what the client adds.
func (r *entryReader) readCodexEvent(event map[string]gjson.Result) {
	switch event["type"].Str {
	case "user_message":
		r.addText(Prompt, event["message"].Str)
	case "thread_name_updated":
		r.addText(Name, event["thread_name"].Str)
	case "item_completed": // what later versions write instead
		if item := event["item"]; item.Get("type").Str == "UserMessage" {
			r.addText(Prompt, textOf(item.Get("content")))
		}
	case "error":
		r.addText(Failure, event["message"].Str)
	case "token_count":
		if last := event["info"].Get("last_token_usage"); last.IsObject() {
			total := event["info"].Get("total_token_usage")
			r.shared.MessageID = fmt.Sprintf("%d-%d-%d", total.Get("input_tokens").Int(), total.Get("cached_input_tokens").Int(), total.Get("output_tokens").Int())
			cached := last.Get("cached_input_tokens").Int()
			r.add(Usage, "").Tokens = Tokens{Input: last.Get("input_tokens").Int() - cached, Output: last.Get("output_tokens").Int(), CacheRead: cached}
		}
	}
}

// codexFailed reads the exit status that Codex puts before a tool's output. It stores no flag.
func codexFailed(output string) bool {
	header, body, _ := strings.Cut(output, "\nOutput:")
	if strings.HasPrefix(header, "Script completed") { // what it printed last is often a command's own result
		output = body[strings.LastIndexByte(strings.TrimRight(body, "\n"), '\n')+1:]
	}
	output = strings.TrimSpace(output)
	if strings.HasPrefix(output, `{"output":`) {
		return gjson.Get(output, "metadata.exit_code").Int() != 0 || gjson.Get(output, "exit_code").Int() != 0
	}
	for line := range strings.SplitSeq(header, "\n") {
		for _, label := range [...]string{"Process exited with code ", "Exit code: "} {
			if code, ok := strings.CutPrefix(line, label); ok {
				return code != "0"
			}
		}
	}
	// The client's own failures read "write_stdin failed: …".
	what, _, failed := strings.Cut(header, " failed: ")
	return strings.HasPrefix(header, "Script failed") || failed && len(what) < 32 && !strings.ContainsAny(what, "\n:{")
}
