package transcript

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// HookEntries reads the payload of a hook event with that name, from any of the
// agents or Cursor. The entries have no Record and no Time, and are copies.
// Their Text is empty where the payload gives none.
func HookEntries(event string, payload []byte) []Entry {
	return readHook(strings.ToLower(event), gjson.ParseBytes(bytes.TrimPrefix(payload, []byte(byteOrderMark))))
}

func readHook(event string, payload gjson.Result) []Entry {
	text := func(paths ...string) (found string) {
		for _, path := range paths {
			found = cmp.Or(found, payload.Get(path).String())
		}
		return found
	}
	switch event {
	case "sessionstart":
		return []Entry{{Kind: Name, Text: text("session_title")}, {Kind: Workspace, Text: text("workspace_roots.0")}}
	case "userpromptsubmit", "beforeagent":
		return []Entry{{Kind: Prompt, Text: text("prompt")}}
	case "beforesubmitprompt":
		return []Entry{{Kind: Prompt, Text: text("prompt")}, {Kind: Workspace, Text: text("workspace_roots.0")}}
	case "precompact":
		return []Entry{{Kind: Boundary, Compaction: Compaction{Trigger: text("trigger")}}}
	case "postcompact":
		return []Entry{{Kind: Summary, Text: text("compact_summary")}}
	case "stop", "subagentstop", "afteragent", "afteragentresponse":
		return []Entry{{Kind: Reply, Text: text("last_assistant_message", "prompt_response", "text")}}
	case "stopfailure":
		return []Entry{{Kind: Failure, Text: text("last_assistant_message", "error")}}
	case "aftershellexecution":
		return []Entry{{Kind: Call, Tool: "Shell", Text: text("{command}")}, {Kind: Result, Text: text("output")}}
	case "afterfileedit":
		return []Entry{{Kind: Call, Tool: "Edit", Text: text("{file_path,edits}")}, {Kind: Result}}
	case "pretooluse", "posttooluse", "posttoolusefailure", "beforetool", "aftertool":
		id := text("tool_use_id")
		problem := text("error", "error_message")
		if event == "aftertool" {
			problem = text("tool_response.error.message", "tool_response.error")
		}
		call := Entry{Kind: Call, CallID: id, Tool: text("tool_name"), Text: text("tool_input")}
		output := text("tool_response", "tool_output")
		if event == "pretooluse" || event == "beforetool" {
			return []Entry{call}
		}
		failed := problem != "" || event == "posttoolusefailure" || payload.Get("turn_id").Exists() && codexFailed(output)
		return []Entry{call, {Kind: Result, CallID: id, Failed: failed, Text: cmp.Or(problem, output)}}
	default:
		return nil
	}
}
