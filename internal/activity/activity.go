// Package activity reads any event, a hook's or a transcript's, as the entries of a conversation.
package activity

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/capture"
)

// Entries returns what an event tells. Each entry has a time, and a CallID only
// if the agent's hooks and its transcript both have that id.
func Entries(e *codec.Event) iter.Seq[transcript.Entry] {
	return func(yield func(transcript.Entry) bool) {
		entries := func(func(transcript.Entry) bool) {}
		if e.Scope == codec.ScopeHook {
			entries = hookEntries(e)
		} else if e.Scope == codec.ScopeTranscript && e.Name != string(capture.Sidecar) {
			entries = transcript.Entries(e.Payload)
		}
		for entry := range entries {
			if entry.Time = cmp.Or(entry.Time, e.Time); entry.CallID != "" && (e.Handle == "gemini" || e.Handle == "cursor") {
				// A message that is written again has its entries in other places, so the id still names these.
				entry.Record, entry.Index, entry.CallID = entry.CallID, 0, ""
			}
			if !yield(entry) {
				return
			}
		}
	}
}

func hookEntries(e *codec.Event) iter.Seq[transcript.Entry] {
	return func(yield func(transcript.Entry) bool) {
		payload := gjson.ParseBytes(bytes.TrimPrefix(e.Payload, []byte("\ufeff")))
		for i, entry := range readHook(strings.ToLower(e.Name), payload) {
			if entry.Record, entry.Index = fmt.Sprint(e.Time.UnixMicro(), e.Seq), i; entry.Text != "" && !yield(entry) {
				return
			}
		}
	}
}

func readHook(event string, payload gjson.Result) []transcript.Entry {
	text := func(paths ...string) (found string) {
		for _, path := range paths {
			found = cmp.Or(found, payload.Get(path).String())
		}
		return found
	}
	switch event {
	case "userpromptsubmit", "beforeagent", "beforesubmitprompt":
		return []transcript.Entry{{Kind: transcript.Prompt, Text: text("prompt")}}
	case "stop", "afteragent", "afteragentresponse":
		return []transcript.Entry{{Kind: transcript.Reply, Text: text("last_assistant_message", "prompt_response", "text")}}
	case "stopfailure":
		return []transcript.Entry{{Kind: transcript.Failure, Text: text("last_assistant_message", "error")}}
	case "aftershellexecution":
		return []transcript.Entry{{Kind: transcript.Call, Tool: "Shell", Text: payload.Raw}}
	case "afterfileedit":
		return []transcript.Entry{{Kind: transcript.Call, Tool: "Edit", Text: payload.Raw}}
	case "pretooluse", "posttooluse", "posttoolusefailure", "beforetool", "aftertool":
		id, problem := text("tool_use_id"), text("error", "error_message")
		if event == "aftertool" {
			problem = text("tool_response.error.message", "tool_response.error")
		}
		return []transcript.Entry{
			{Kind: transcript.Call, CallID: id, Tool: text("tool_name"), Text: text("tool_input")},
			{Kind: transcript.Result, CallID: id, Failed: problem != "", Text: cmp.Or(problem, text("tool_response", "tool_output"))},
		}
	default:
		return nil
	}
}
