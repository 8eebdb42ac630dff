package transcript

import (
	"cmp"
	"slices"
)

func (claudeDialect) TypeOf(record *Object) string {
	switch kind := record.Text("type"); kind {
	case "attachment":
		return joinType(kind, record.Get("attachment").Get("type").Str)
	case "progress":
		return joinType(kind, record.Get("data").Get("type").Str)
	default:
		return joinType(cmp.Or(kind, noType), record.Text("subtype"))
	}
}

func (claudeDialect) AgentVersion(record *Object) string {
	if !record.Has("uuid") { // bookkeeping may have a version of its own
		return ""
	}
	return record.Text("version")
}

func (claudeDialect) KnownTypes() []string {
	return slices.Concat(
		claudeTypes,
		subtypesOf("system", claudeSystemTypes),
		subtypesOf("attachment", claudeAttachmentTypes),
		subtypesOf("progress", claudeProgressTypes),
	)
}

// claudeTypes are the values of "type". The first releases gave "system" no subtype.
var claudeTypes = []string{
	"agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob", "api-request-route", "api-request-shape",
	"artifact-autoreact-ledger", "artifact-comment-monitor", "assistant", "atis-latch", "attribution-snapshot", "bridge-session",
	"call-started", "content-replacement", "continued-in", "cost-state", "custom-title", "dev-mods", "ended-by-model",
	"file-history-delta", "file-history-snapshot", "fork-context-ref", "frame-link", "history-suppression", "isolation-latch",
	"last-prompt", "mode", "observer-ref", "permission-mode", "pr-link", "queue-operation", "relocated", "session-owner", "summary",
	"system", "tag", "tools-used", "user", "worktree-state",
}

// claudeSystemTypes are the values of "subtype".
var claudeSystemTypes = []string{
	"agents_killed", "api_error", "away_summary", "bridge_status", "compact_boundary", "file_snapshot", "informational", "local_command",
	"memory_saved", "microcompact_boundary", "model_consent_fallback", "model_fallback", "model_refusal_fallback",
	"model_refusal_no_fallback", "permission_retry", "scheduled_task_fire", "stop_hook_summary", "turn_duration",
}

// claudeAttachmentTypes are the values of "attachment.type": what the client adds to a request.
var claudeAttachmentTypes = []string{
	"account_memory_recall", "advisor_stripped", "agent_listing_delta", "agent_mention", "already_read_file", "async_hook_response",
	"auto_mode", "auto_mode_exit", "bash_output_audience_note", "batching_reminder_sent", "budget_usd", "command_permissions",
	"compact_file_reference", "compaction_reminder", "credential_org", "critical_system_reminder", "date", "date_change",
	"deferred_tools_delta", "deferred_tools_record", "diagnostics", "directory", "dynamic_skill", "edited_image_file", "edited_text_file",
	"environment", "file", "goal_status", "hook_additional_context", "hook_blocking_error", "hook_cancelled", "hook_deferred_tool",
	"hook_error_during_execution", "hook_non_blocking_error", "hook_permission_decision", "hook_stopped_continuation", "hook_success",
	"hook_system_message", "instructions", "invoked_skills", "max_turns_reached", "mcp_instructions_delta", "mcp_resource",
	"memory_update", "model", "nested_memory", "opened_file_in_ide", "output_style", "output_style_instructions", "output_token_usage",
	"pdf_reference", "plan_file_reference", "plan_mode", "plan_mode_exit", "plan_mode_reentry", "prefix_delta", "prompt_snapshot",
	"queued_command", "read_truncation_notice", "relevant_memories", "remote_session_change", "sandbox_instructions",
	"selected_lines_in_ide", "session_context", "silent_turn_reminder", "skill_listing", "structured_output", "task_reminder",
	"task_status", "team_context", "teammate_mailbox", "teammate_shutdown_batch", "thinking_drop", "thinking_stripped", "todo_reminder",
	"token_usage", "tool_search_usage_reminder", "total_tokens_reminder", "ultra_effort_enter", "ultra_effort_exit", "ultrathink_effort",
	"verify_plan_reminder", "withheld_memory", "workflow_keyword_request",
}

// claudeProgressTypes are the values of "data.type".
var claudeProgressTypes = []string{
	"agent_progress", "bash_progress", "hook_progress", "mcp_progress", "powershell_progress", "query_update", "search_results_received",
	"skill_progress", "waiting_for_task",
}
