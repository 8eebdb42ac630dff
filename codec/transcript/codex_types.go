package transcript

import (
	"cmp"
	"slices"
)

func (codexDialect) TypeOf(record *Object) string {
	kind := cmp.Or(record.Text("type"), noType)
	if kind != "response_item" && kind != "event_msg" {
		return kind
	}
	payload := record.Get("payload")
	subtype := payload.Get("type").Str
	if subtype == "item_completed" {
		subtype = joinType(subtype, payload.Get("item.type").Str)
	}
	return joinType(kind, subtype)
}

// AgentVersion is that of the client that began the file. One that resumes it writes none.
func (codexDialect) AgentVersion(record *Object) string {
	if record.Text("type") != "session_meta" {
		return ""
	}
	return record.Get("payload").Get("cli_version").Str
}

func (codexDialect) KnownTypes() []string {
	return slices.Concat(
		codexTypes,
		subtypesOf("response_item", codexItemTypes),
		subtypesOf("event_msg", codexEventTypes),
		subtypesOf("event_msg/item_completed", codexCompletedTypes),
	)
}

// codexTypes are the values of "type" whose payload has no type that matters.
var codexTypes = []string{
	"compacted", "dynamic_tools_updated", "inter_agent_communication", "inter_agent_communication_metadata", "realtime_item",
	"security_risk_score", "session_meta", "token_usage_record", "turn_context", "world_state",
}

// codexItemTypes are what the model is sent, and sends.
var codexItemTypes = []string{
	"agent_message", "compaction", "configuration_update", "context_compaction", "custom_tool_call", "custom_tool_call_output",
	"function_call", "function_call_output", "ghost_snapshot", "image_generation_call", "local_shell_call", "message", "reasoning",
	"tool_search_call", "tool_search_output", "web_search_call",
}

// codexEventTypes are the events that Codex stores, or once did.
var codexEventTypes = []string{
	"agent_message", "agent_reasoning", "agent_reasoning_raw_content", "collab_agent_interaction_end", "collab_agent_spawn_end",
	"collab_close_end", "collab_resume_end", "collab_waiting_end", "context_compacted", "dynamic_tool_call_request",
	"dynamic_tool_call_response", "entered_review_mode", "error", "exec_command_end", "exited_review_mode", "guardian_assessment",
	"image_generation_end", "mcp_tool_call_end", "patch_apply_end", "sub_agent_activity", "task_complete", "task_started",
	"thread_goal_updated", "thread_name_updated", "thread_rolled_back", "thread_settings_applied", "token_count", "turn_aborted",
	"undo_completed", "user_message", "view_image_tool_call", "web_search_end",
}

// codexCompletedTypes are the steps of a turn, which later versions store in the place of most events.
var codexCompletedTypes = []string{
	"AgentMessage", "CollabAgentToolCall", "CommandExecution", "ContextCompaction", "DynamicToolCall", "EnteredReviewMode",
	"ExitedReviewMode", "Extension", "FileChange", "FunctionCallOutput", "HookPrompt", "ImageGeneration", "ImageView", "McpToolCall",
	"Plan", "Reasoning", "SubAgentActivity", "UserMessage", "WebSearch",
}
