package transcript

import "strings"

// What today's client gets past was found by resuming damaged sessions with Claude Code 2.1.358, and reading its requests.

func (claudeDialect) weigh(found []finding, _ []*row, _ *copies) {
	for i, f := range found {
		if how := claudeTolerance(f); how != "" {
			found[i].tolerance = how + " On older clients: " + f.effect(Claude)
		}
		switch f.kind {
		case kindUTF8:
			found[i].tolerance = "Claude Code reads U+FFFD in their place, which voids later thinking. Older clients may skip the line."
		case kindForeignID:
			found[i].tolerance = "None through the gateway that gave the id. Anthropic's API refuses it with error 400."
		}
	}
}

func claudeTolerance(f finding) string {
	switch {
	case f.kind == kindSurrogate:
		return "Claude Code sends U+FFFD in its place."
	case f.kind == kindBlank:
		return "Claude Code leaves the block out."
	case f.kind == kindOrphan && !f.block.server:
		return "Claude Code leaves the result out."
	case f.kind == kindUnanswered:
		return "Claude Code leaves the call out, or answers it with an error."
	case f.kind == kindApart && !f.block.server:
		return "Claude Code answers the call with an error, and leaves the result out."
	case f.kind == kindMisparented && isRegrouped(f.row, f.partner):
		return "Claude Code joins the two, or leaves both out."
	case f.kind == kindUnreachable && isBridged(f.row, f.partner) && f.row.parent != "":
		return "Claude Code goes on from the record before, which is at most 5 s older."
	default:
		return ""
	}
}

// isRegrouped reports whether a server result is either not sent, or sent in its call's message and after the call.
func isRegrouped(call, result *row) bool {
	return !result.live || result.messageID == call.messageID && call.index < result.index
}

// maxBridgeMillis is how far back in time Claude Code looks for a record to take the place of a missing parent.
const maxBridgeMillis = 5000

// isBridged reports whether Claude Code goes on to the row before one whose parent is missing.
func isBridged(r, before *row) bool {
	for r != nil && r.role == progress { // it links their children past them
		r = r.next
	}
	if r == nil || before == nil {
		return r == nil
	}
	gapMillis := r.timeMillis - before.timeMillis
	return before.timeMillis > 0 && gapMillis >= 0 && gapMillis <= maxBridgeMillis
}

var claudeRejections = []rejectionRule{
	{texts: []string{"Advisor tool result content"}, strip: stripAdvisor},
	{
		texts:    []string{"advisor_tool_result", "`advisor` tool use"},
		explains: func(f finding) bool { return f.isPairing() && f.block.strippedAs() == stripAdvisor },
		strip:    stripAdvisor,
	},
	{
		texts:    []string{"`thinking` or `redacted_thinking`", "thinking` block", "thinking block", "thinking.signature", "thinking.thinking"},
		explains: ofKind(kindUnsigned, kindChanged),
		strip:    stripThinking,
	},
	{
		texts:    []string{"tool_use.id: String should", "tool_use_id: String should", "server_tool_use.name: Input should"},
		explains: ofKind(kindForeignID),
	},
	{
		texts: []string{
			"ids were found without", "was found without a corresponding", "unexpected `tool_use_id`",
			"tool use concurrency", "orphaned tool_result", // the client's words for those
		},
		explains: func(f finding) bool { return f.isPairing() || f.kind == kindUnreachable },
	},
	{texts: []string{"text content blocks must", "must have non-empty content"}, explains: ofKind(kindBlank)},
	{texts: []string{"surrogate in string"}, explains: ofKind(kindSurrogate)},
}

func claudeRejection(record *Object) *rejection {
	text := textOf(record.Get("message").Get("content"))
	if fromServer := record.Get("apiErrorParams").Get("server_message").Str; !strings.Contains(text, fromServer) {
		text += " " + fromServer
	}
	return newRejection(text, strings.Contains(text, "API Error: 400"), claudeRejections)
}
