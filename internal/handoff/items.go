package handoff

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/capture"
)

// maxErrorBytes is how much of each end of an error is kept.
const maxErrorBytes = 1000

type kind int

const (
	prompt kind = iota
	command
	touch // its text is a line for each file
	failure
)

// item is one sighting of something that a session did.
type item struct {
	kind kind
	time time.Time
	text string
	// call is the id that a hook and the transcript share, if they do.
	call string
	// source saw it, and knows it by mark each time that it comes again.
	source, mark string
	old          bool
}

func itemsOf(e *codec.Event) (items []item) {
	switch {
	case e.Scope == codec.ScopeHook:
		items = hookItems(e.Name, gjson.Parse(strings.TrimPrefix(string(e.Payload), "\ufeff")))
		for i := range items {
			items[i].time, items[i].source, items[i].mark = e.Time, e.Name, fmt.Sprint(e.Time.UnixMicro(), e.Seq)
		}
	case e.Scope == codec.ScopeTranscript && e.Name != string(capture.Sidecar):
		for entry := range transcript.Entries(e.Payload) {
			for _, it := range entryItems(entry) {
				it.time, it.mark = cmp.Or(entry.Time, e.Time), cmp.Or(entry.CallID, fmt.Sprint(entry.Record, entry.Index))
				items = append(items, it)
			}
		}
	}
	for i := range items {
		it := &items[i]
		if it.text = strings.Clone(it.text); e.Handle == "gemini" || e.Handle == "cursor" { // their hooks lack the ids
			it.call = ""
		}
		it.call, it.mark, it.source = strings.Clone(it.call), strings.Clone(it.mark), strings.Clone(it.source)
	}
	return items
}

func hookItems(event string, payload gjson.Result) (items []item) {
	call := payload.Get("tool_use_id").Str
	switch event = strings.ToLower(event); event {
	case "userpromptsubmit", "beforeagent", "beforesubmitprompt":
		items = []item{{kind: prompt, text: payload.Get("prompt").Str}}
	case "pretooluse", "posttooluse", "posttoolusefailure", "beforetool", "aftertool":
		items = callItems(call, payload.Get("tool_name").Str, payload.Get("tool_input").String())
		problem := cmp.Or(payload.Get("error").Str, payload.Get("error_message").Str)
		if event == "aftertool" {
			problem = cmp.Or(payload.Get("tool_response.error.message").Str, payload.Get("tool_response.error").Str)
		}
		items = append(items, item{kind: failure, call: call, text: clip(problem)})
	case "aftershellexecution":
		items = callItems("", "Shell", payload.Raw)
	case "afterfileedit":
		items = callItems("", "Edit", payload.Raw)
	case "stopfailure":
		items = []item{{kind: failure, text: clip(cmp.Or(payload.Get("last_assistant_message").Str, payload.Get("error").Str))}}
	}
	return slices.DeleteFunc(items, func(it item) bool { return it.text == "" })
}

func entryItems(e transcript.Entry) []item {
	switch {
	case e.Kind == transcript.Prompt:
		return []item{{kind: prompt, text: asTyped(e.Text)}}
	case e.Kind == transcript.Call:
		return callItems(e.CallID, e.Tool, e.Text)
	case e.Kind == transcript.Failure, e.Kind == transcript.Result && e.Failed:
		return []item{{kind: failure, call: e.CallID, text: clip(e.Text)}}
	default:
		return nil
	}
}

// asTyped gives a slash command as the hook has it.
func asTyped(text string) string {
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

var patchedFile = regexp.MustCompile(`(?m)^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$`)

func callItems(call, tool, input string) []item {
	field := func(keys ...string) (value gjson.Result) {
		for i := 0; i < len(keys) && !value.Exists() && strings.HasPrefix(input, "{"); i++ {
			value = gjson.Get(input, keys[i])
		}
		return value
	}
	it := item{kind: touch, call: call}
	path := strings.ReplaceAll(field("file_path", "notebook_path", "absolute_path", "path").Str, "\n", `\n`)
	switch tool {
	case "Bash", "PowerShell", "Shell", "shell", "shell_command", "local_shell", "exec_command", "exec", "run_shell_command":
		it.kind, it.text = command, cmp.Or(field("command", "cmd").String(), input)
	case "apply_patch":
		for _, match := range patchedFile.FindAllStringSubmatch(cmp.Or(field("command", "input").Str, input), -1) {
			it.text += changed + match[1] + "\n"
		}
	case "Edit", "MultiEdit", "Write", "NotebookEdit", "write_file", "replace":
		it.text = changed + path
	case "Read", "read_file":
		it.text = read + path
	}
	if it.text == "" || it.text == changed || it.text == read {
		return nil
	}
	return []item{it}
}

// These begin the lines of a touch.
const (
	changed = "changed  "
	read    = "read     "
)

func clip(text string) string {
	if len(text) <= 3*maxErrorBytes {
		return text
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", text[:maxErrorBytes], len(text)-2*maxErrorBytes, text[len(text)-maxErrorBytes:])
}

// fresh returns, in order of time, one sighting of each thing that no old one is of.
// Without a call's id, the Nth like sighting of one source is taken for the Nth of another.
func fresh(items []item) (found []item) {
	type key struct {
		kind         kind
		call, like   string
		source, mark string
		occurrence   int
	}
	seen, counts := map[key]bool{}, map[key]int{}
	for _, old := range []bool{true, false} {
		for _, it := range items {
			sighting, thing := key{kind: it.kind, source: it.source, mark: it.mark}, key{kind: it.kind, call: it.call}
			if it.old != old || seen[sighting] {
				continue
			}
			if seen[sighting] = true; it.call == "" {
				likeness := key{kind: it.kind, like: strings.TrimSpace(it.text), source: it.source}
				counts[likeness]++
				thing = key{kind: it.kind, like: strings.TrimSpace(it.text), occurrence: counts[likeness]}
			}
			if !seen[thing] && !old {
				found = append(found, it)
			}
			seen[thing] = true
		}
	}
	slices.SortStableFunc(found, func(a, b item) int { return a.time.Compare(b.time) })
	return found
}
