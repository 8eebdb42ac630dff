package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// Cursor is the dialect of Cursor. Its sessions are read from its hooks, and its transcripts are only kept.
var Cursor = register(cursorDialect{})

type cursorDialect struct{}

func (cursorDialect) Name() string { return "cursor" }

// BorrowsHooks is there because Cursor runs the hooks in Claude Code's settings.
func (cursorDialect) BorrowsHooks() {}

func (cursorDialect) Identify(record *Object) (session string, ok bool) {
	return "", record.Has("role") && record.Get("message").IsObject() && !record.Has("type")
}

func (cursorDialect) Pair(*Object, *Pairing) {}

func (cursorDialect) Parse(*Object, *Record) {}

func (cursorDialect) Hints(Kind) []string { return []string{} }

func (cursorDialect) DescribeCall(tool, input string) Action {
	switch tool {
	case "Shell":
		return describeCommand(input)
	case "Edit", "Write":
		return describeFileAction(ChangeFiles, input, "file_path", "path")
	case "Read":
		return describeFileAction(ReadFiles, input, "file_path", "path")
	default:
		return describeInput(input)
	}
}

func (cursorDialect) FindFolders([]byte) Folders { return Folders{} }

var cursorEvents = []hookEvent{
	{"sessionStart", SessionBegins, bySystem},
	{"beforeSubmitPrompt", TurnBegins, byUser},
	{"preToolUse", Ordinary, byAgent},
	{"postToolUse", Ordinary, byTool},
	{"postToolUseFailure", Ordinary, byTool},
	{"beforeShellExecution", Ordinary, byAgent},
	{"afterShellExecution", Ordinary, byTool},
	{"beforeMCPExecution", Ordinary, byAgent},
	{"afterMCPExecution", Ordinary, byTool},
	{"beforeReadFile", Ordinary, byAgent},
	{"afterFileEdit", Ordinary, byTool},
	{"afterAgentResponse", Ordinary, byAgent},
	{"afterAgentThought", Ordinary, byAgent},
	{"subagentStart", Ordinary, byAgent},
	{"subagentStop", TurnEnds, byAgent},
	{"stop", TurnEnds, byAgent},
	{"preCompact", Compacts, bySystem},
	{"sessionEnd", SessionEnds, bySystem},
}

// IdentifyHook does not go by conversation_id alone, which any agent might add. Cursor's events begin in lower case.
func (cursorDialect) IdentifyHook(event string, payload *Object) bool {
	isCapitalized := event != "" && 'A' <= event[0] && event[0] <= 'Z'
	return payload.Has("cursor_version") || payload.Text("conversation_id") != "" && !isCapitalized
}

func (cursorDialect) ParseHook(event string, payload *Object) Hook {
	hook := parseUsualHook(event, payload, cursorEvents)
	hook.Session = cmp.Or(payload.Text("conversation_id"), hook.Session)
	for _, root := range payload.Get("workspace_roots").Array() {
		hook.Workspaces = append(hook.Workspaces, root.Str)
	}
	return hook
}

func (cursorDialect) ParseHookEntries(event string, payload *Object, into *Record) {
	// It tells of one call through two events, and only one of them has an id.
	into.Shared.Unlinked = true
	members := func(keys string) string { return gjson.Get(payload.text, "{"+keys+"}").Raw }
	switch strings.ToLower(event) {
	case "beforesubmitprompt":
		into.Add(Prompt, payload.Text("prompt"))
	case "afteragentresponse":
		into.Add(Reply, payload.Text("text"))
	case "afteragentthought":
		into.Add(Thinking, payload.Text("text"))
	case "aftershellexecution":
		into.AddCall("", "Shell", members("command"))
		into.AddResult("", payload.Text("output"), false)
	case "afterfileedit":
		into.AddCall("", "Edit", members("file_path,edits"))
		into.AddResult("", "", false)
	default:
		addUsualHookEntries(event, payload, into)
	}
	if result := into.lastResult(); result != nil {
		unwrapResponse(result, "output", "stdout", "content.0.text")
	}
	into.AddWorkspace(payload.Get("workspace_roots").Get("0").Str)
}
