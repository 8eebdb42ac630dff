package hook

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec"
)

// maxFieldBytes bounds what is copied from a payload into the envelope.
const maxFieldBytes = 4096

// payload is what the hook reads of an agent's JSON.
type payload struct {
	agent, event, session            string
	transcript, subagentTranscript   string
	cwd, tool, toolUseID, subagentID string
	timestamp, trigger               string
}

func parsePayload(value []byte) (p payload) {
	if value == nil {
		return payload{agent: "unknown", event: "Unparsed"}
	}
	var cursor, turn, model, permission, nullPath bool
	var conversation string
	gjson.Parse(unsafe.String(&value[0], len(value))).ForEach(func(key, field gjson.Result) bool {
		var into *string
		switch key.Str {
		case "hook_event_name", "hookEventName":
			into = &p.event
		case "session_id", "sessionId":
			into = &p.session
		case "conversation_id":
			into = &conversation
		case "transcript_path":
			into = &p.transcript
			nullPath = field.Type == gjson.Null
		case "agent_transcript_path":
			into = &p.subagentTranscript
		case "cwd":
			into = &p.cwd
		case "tool_name":
			into = &p.tool
		case "tool_use_id":
			into = &p.toolUseID
		case "agent_id":
			into = &p.subagentID
		case "timestamp":
			into = &p.timestamp
		case "trigger":
			into = &p.trigger
		case "cursor_version":
			cursor = true
		case "turn_id":
			turn = true
		case "model":
			model = true
		case "permission_mode":
			permission = true
		}
		if into != nil && len(field.Str) <= maxFieldBytes {
			*into = strings.ToValidUTF8(field.Str, "\ufffd")
		}
		return true
	})
	name := filepath.Base(p.transcript)
	switch {
	case cursor || conversation != "":
		p.agent = "cursor"
		p.session = cmp.Or(conversation, p.session)
	case p.event == "":
		p.agent = "unknown"
		p.event = "Unknown"
	// Claude Code has a turn_id on one event only, and always names its transcript.
	case strings.HasPrefix(name, "rollout-"), turn && p.event != "MessageDisplay", nullPath && (model || permission):
		p.agent = "codex"
	case p.timestamp != "":
		p.agent = "gemini"
	default:
		p.agent = "claude"
	}
	return p
}

// moment is what an event means for the transcript.
type moment int

const (
	ordinary moment = iota
	turnBegins
	turnEnds
	compacts
	sessionEnds
)

// classify goes by lower case, since Cursor's names are Claude Code's in camel case.
func classify(event string) (m moment, actor string) {
	switch name := strings.ToLower(event); name {
	case "stop", "stopfailure", "subagentstop", "afteragent":
		return turnEnds, "agent"
	case "interrupt":
		return turnEnds, "user"
	case "precompact", "postcompact", "precompress":
		return compacts, "system"
	case "sessionend":
		return sessionEnds, "system"
	case "sessionstart":
		return turnBegins, "system"
	case "userpromptsubmit", "beforesubmitprompt", "beforeagent":
		return turnBegins, "user"
	case "userpromptexpansion", "elicitationresult":
		return ordinary, "user"
	case "posttooluse", "posttoolusefailure", "posttoolbatch", "aftertool", "aftershellexecution", "aftermcpexecution", "afterfileedit":
		return ordinary, "tool"
	case "pretooluse", "permissionrequest", "beforetool", "beforeshellexecution", "beforemcpexecution", "beforereadfile",
		"subagentstart", "messagedisplay", "aftermodel", "afteragentresponse", "afteragentthought":
		return ordinary, "agent"
	default:
		return ordinary, "system"
	}
}

func (p *payload) envelope(input []byte) (codec.Event, moment) {
	m, actor := classify(p.event)
	// Gemini CLI sends this before every request, and only then sees whether to compress.
	if p.event == "PreCompress" && p.trigger == "auto" {
		m = turnEnds
	}
	e := codec.Event{
		Time: time.Now(), Scope: codec.ScopeHook, Name: p.event, CorrelationID: p.session, Handle: p.agent,
		ActorKind: actor, AlarmImmediate: m >= compacts, Detail: map[string]string{}, Payload: input,
	}
	for _, pair := range [...][2]string{{"cwd", p.cwd}, {"tool_name", p.tool}, {"tool_use_id", p.toolUseID}, {"agent_id", p.subagentID}} {
		if pair[1] != "" {
			e.Detail[pair[0]] = pair[1]
		}
	}
	return e, m
}
