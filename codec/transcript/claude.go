package transcript

import (
	"strings"
)

// Claude is the dialect of Claude Code. Its records form a tree, by uuid and parentUuid.
var Claude = register(claudeDialect{})

type claudeDialect struct{}

// claudeRecordStart opens every linked record, so one can be found behind a torn one.
const claudeRecordStart = `{"parentUuid":`

func (claudeDialect) Name() string { return "claude" }

func (claudeDialect) Identify(record *Object) (session string, ok bool) {
	switch record.Text("type") {
	case "user", "assistant":
		ok = isClaudeMessage(record)
	case "system":
		ok = record.Has("isSidechain") && !record.Has("systemPayload") || record.Text("subtype") == "local_command"
	case "attachment", "progress":
		ok = record.Has("uuid") || record.Has("attachment")
	case "summary", "ai-title", "custom-title", "last-prompt", "queue-operation", "permission-mode", "file-history-snapshot":
		ok = true
	}
	isCompaction := record.Text("subtype") == "compact_boundary" || record.Has("isCompactSummary")
	return record.Text("sessionId"), ok || isCompaction
}

// isClaudeMessage rules out the agents that have taken over the envelope, and keep "parts" in it.
func isClaudeMessage(record *Object) bool {
	if record.Has("message") {
		message := record.raw("message").object()
		return message.Has("content") || !message.Has("parts")
	}
	return record.Has("uuid") || record.Has("sessionId") && !record.Has("content")
}

func (claudeDialect) Pair(record *Object, into *Pairing) {
	kind := record.Text("type")
	into.Time = record.Time("timestamp")
	into.Message = kind == "user" || kind == "assistant"
	into.Sidechain = record.Get("isSidechain").Bool()
	if record.Text("subtype") == "compact_boundary" {
		into.AddCall(compactionID)
	}
	if record.Get("isCompactSummary").Bool() {
		into.AddResult(compactionID)
	}
	if kind != "" && !into.Message { // other records, such as api-request-blob, hold copies of messages
		return
	}
	pairAnthropicBlocks(record.raw("message").object().raw("content"), into)
}

func pairAnthropicBlocks(content *rawValue, into *Pairing) {
	for _, element := range content.elements() {
		block := element.value.object()
		switch kind := block.Text("type"); {
		case strings.HasSuffix(kind, "tool_use"):
			into.AddCall(block.Text("id"))
		case strings.HasSuffix(kind, "tool_result"):
			into.AddResult(block.Text("tool_use_id"))
		}
	}
}

func (claudeDialect) Parse(record *Object, into *Record) {
	into.Shared = Entry{
		Record:    record.Text("uuid"),
		Parent:    record.Text("parentUuid", "leafUuid"),
		Sidechain: record.Get("isSidechain").Bool(),
		Inherited: record.Get("forkedFrom").IsObject(),
		Time:      record.Time("timestamp"),
		Dir:       record.Text("cwd"),
	}
	message := record.raw("message").object()
	addPrompt := func(text string) { addClaudePrompt(record, text, into) }
	switch kind := record.Text("type"); {
	case record.Text("subtype") == "compact_boundary":
		metadata := record.Get("compactMetadata")
		into.Add(Boundary, "").Compaction = Compaction{
			Trigger:      metadata.Get("trigger").Str,
			TokensBefore: metadata.Get("preTokens").Int(),
			TokensAfter:  metadata.Get("postTokens").Int(),
		}
	case record.Get("isCompactSummary").Bool():
		into.AddText(Summary, textOf(message.Get("content")))
	case record.Get("isApiErrorMessage").Bool():
		into.AddText(Failure, textOf(message.Get("content")))
	case kind == "attachment" && record.Get("attachment").Get("type").Str == "queued_command":
		addClaudeQueued(record, textOf(record.Get("attachment").Get("prompt")), into)
	case kind == "queue-operation" && record.Text("reason") == claudeAbsorbed:
		addClaudeQueued(record, textOf(record.Get("content")), into)
	case kind == "user":
		addClaudeContent(message.raw("content"), addPrompt, into)
		addClaudeReport(record, into)
	case kind == "assistant":
		into.Memo = ""
		addVoidedThinking(record, into)
		addClaudeReply(message, into)
	case kind == "ai-title", kind == "summary":
		into.AddText(Title, record.Text("aiTitle", "summary"))
	case kind == "custom-title":
		into.AddText(Name, record.Text("customTitle"))
	}
	addClaudeUsage(record, message, into)
}

func addClaudeReply(message *Object, into *Record) {
	into.Shared.MessageID = message.Text("id")
	into.Shared.Model = message.Text("model")
	addClaudeContent(message.raw("content"), func(text string) { into.AddText(Reply, text) }, into)
}

func addClaudeContent(content *rawValue, addText func(string), into *Record) {
	addText(content.str())
	for _, element := range content.elements() {
		block := element.value.object()
		switch kind := block.Text("type"); {
		case kind == "text":
			addText(block.Get("text").Str)
		case kind == "thinking":
			into.AddText(Thinking, block.Get("thinking").Str)
		case strings.HasSuffix(kind, "tool_use"):
			into.AddCall(block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
		case strings.HasSuffix(kind, "tool_result"):
			output := block.Get("content")
			serverFailed := output.IsObject() && strings.HasSuffix(output.Get("type").Str, "_error")
			result := into.AddResult(block.Get("tool_use_id").Str, textOf(output), block.Get("is_error").Bool() || serverFailed)
			result.Spill = claudeSpill(result.Text)
		}
	}
}

// claudeSpill returns the name of the file that a preview stands for, or "".
func claudeSpill(result string) string {
	rest, isPreview := strings.CutPrefix(result, "<persisted-output>\n")
	if !isPreview {
		return ""
	}
	line, _, _ := strings.Cut(rest, "\n")
	_, name, _ := strings.Cut(strings.ReplaceAll(line, `\`, "/"), "/tool-results/")
	name, _, _ = strings.Cut(strings.TrimSpace(name), " ")
	return name
}

func addClaudePrompt(record *Object, text string, into *Record) {
	byClient := hasAnyPrefix(text,
		"<local-command-", "<bash-stdout>", "<bash-stderr>", "<system-reminder>", "<task-notification>", "<ide_", "[Request interrupted by user")
	if byClient || record.Get("isMeta").Bool() || into.Shared.Sidechain {
		into.AddText(Injected, text)
		return
	}
	into.AddText(Prompt, claudeTyped(text))
}

// claudeAbsorbed is why a prompt leaves the queue when it joins the turn that is running.
const claudeAbsorbed = "absorbed_mid_turn"

func (claudeDialect) MemoHints() []string { return []string{claudeAbsorbed, `"queued_command"`} }

// addClaudeQueued adds a prompt that was typed during a turn. An attachment may tell of it, or the queue,
// or both. So until the next reply, the memo lists the prompts that only one of the two has told of.
func addClaudeQueued(record *Object, text string, into *Record) {
	const maxMemoBytes = 1 << 10
	own, other := " q"+hashText(text), " a"+hashText(text)
	if record.Text("type") == "attachment" {
		own, other = other, own
	}
	if strings.Contains(into.Memo, other) {
		into.Memo = strings.Replace(into.Memo, other, "", 1)
		return
	}
	if len(into.Memo) < maxMemoBytes {
		into.Memo += own
	}
	addClaudePrompt(record, text, into)
}

// claudeTyped turns the markup of a slash command back into what was typed, which is what a hook has.
func claudeTyped(text string) string {
	tag := func(name string) string {
		_, rest, _ := strings.Cut(text, "<"+name+">")
		inner, _, _ := strings.Cut(rest, "</"+name+">")
		return inner
	}
	if !strings.HasPrefix(text, "<command-") || tag("command-name") == "" {
		return text
	}
	return strings.TrimSpace(tag("command-name") + " " + tag("command-args"))
}

func (claudeDialect) Hints(kind Kind) []string {
	switch kind {
	case Title:
		return []string{`"aiTitle"`, `"summary"`}
	case Name:
		return []string{`"customTitle"`}
	case Boundary:
		return []string{"compact_boundary"}
	case Summary:
		return []string{"isCompactSummary"}
	default:
		return nil
	}
}

func (claudeDialect) DescribeCall(tool, input string) Action {
	switch tool {
	case "Bash", "PowerShell":
		return describeCommand(input)
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
		return describeFileAction(ChangeFiles, input, "file_path", "notebook_path")
	case "Read":
		return describeFileAction(ReadFiles, input, "file_path")
	case "Task", "Agent":
		return describeTask(input)
	default:
		return describeInput(input)
	}
}

func (claudeDialect) FindFolders([]byte) Folders { return Folders{} }

var claudeEvents = []hookEvent{
	{"SessionStart", SessionBegins, bySystem},
	{"UserPromptSubmit", TurnBegins, byUser},
	{"UserPromptExpansion", Ordinary, byUser},
	{"ElicitationResult", Ordinary, byUser},
	{"MessageDisplay", Ordinary, byAgent},
	{"PreToolUse", Ordinary, byAgent},
	{"PermissionRequest", Ordinary, byAgent},
	{"PostToolUse", Ordinary, byTool},
	{"PostToolUseFailure", Ordinary, byTool},
	{"PostToolBatch", Ordinary, byTool},
	{"SubagentStart", Ordinary, byAgent},
	{"SubagentStop", TurnEnds, byAgent},
	{"Stop", TurnEnds, byAgent},
	{"StopFailure", TurnEnds, byAgent},
	{"PreCompact", Compacts, bySystem},
	{"PostCompact", Compacts, bySystem},
	{"SessionEnd", SessionEnds, bySystem},
}

// IdentifyHook goes by the transcript, which every payload names: projects/PROJECT/SESSION.jsonl.
// Other agents have taken over the keys and the events.
func (claudeDialect) IdentifyHook(_ string, payload *Object) bool {
	path := payload.Text("transcript_path")
	return strings.HasSuffix(path, ".jsonl") && parentFolder(path, 2) == "projects"
}

func (claudeDialect) ParseHook(event string, payload *Object) Hook {
	return parseUsualHook(event, payload, claudeEvents)
}

func (claudeDialect) ParseHookEntries(event string, payload *Object, into *Record) {
	addUsualHookEntries(event, payload, into)
	result := into.lastResult()
	if result == nil {
		return
	}
	response := (&rawValue{text: strings.TrimLeft(result.Text, jsonSpace)}).object()
	if !response.Has("stdout") || !isJSONObject(result.Text) {
		unwrapResponse(result, "output", "file.content", "content.0.text")
		return
	}
	output := response.Text("stdout")
	if stderr := response.Text("stderr"); stderr != "" {
		output += "\n" + stderr
	}
	result.setOutput(strings.Trim(output, "\n"))
}
