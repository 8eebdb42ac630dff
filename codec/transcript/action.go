package transcript

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// ActionKind says what a tool does, whatever its agent calls it. Later releases may add kinds.
type ActionKind string

// The kinds of action.
const (
	OtherAction ActionKind = ""
	RunCommand  ActionKind = "command"
	ChangeFiles ActionKind = "change"
	ReadFiles   ActionKind = "read"
	Delegate    ActionKind = "delegate" // starts a subagent
)

// Action is a call's input, taken apart.
type Action struct {
	Kind ActionKind
	// Subject is what the call is about, such as a command or a path. A hook and a transcript agree on it.
	Subject string
	// Details is the rest of the input, laid out for a person.
	Details string
	// Files are those that it changes or reads.
	Files []string
	// Task is what a subagent is asked to do.
	Task string
}

// subjectKeys are the words that tools use for what a call is about, the most telling first.
// They hold for any tool, such as those of MCP servers.
var subjectKeys = [...]string{
	"command", "cmd", "file_path", "filePath", "notebook_path", "absolute_path", "pattern", "glob_pattern", "query", "url", "path", "dir_path",
	"skill", "subject", "summary", "description", "question", "message", "prompt", "input",
}

// describeInput finds the subject and the details of any tool's input.
func describeInput(input string) Action {
	if !isJSONObject(input) {
		return Action{Subject: input}
	}
	parsed := gjson.Parse(input)
	members := objectOf(parsed)
	for _, key := range subjectKeys {
		value := members.Get(key)
		if value.Str != "" || value.IsArray() && key == "command" {
			return Action{Subject: words(value), Details: layOut(parsed, key)}
		}
	}
	return Action{Details: layOut(parsed, "")}
}

// describeCommand is for a tool that runs a command.
func describeCommand(input string) Action {
	action := describeInput(input)
	action.Kind = RunCommand
	return action
}

// describeTask is for a tool that gives a prompt to a subagent.
func describeTask(input string) Action {
	action := describeInput(input)
	action.Kind = Delegate
	action.Task = gjson.Get(input, "prompt").Str
	return action
}

// describeFileAction is for a tool whose input names one file, under one of the keys.
func describeFileAction(kind ActionKind, input string, keys ...string) Action {
	action := describeInput(input)
	action.Kind = kind
	if path := objectOf(gjson.Parse(input)).Text(keys...); path != "" {
		action.Files = []string{path}
	}
	return action
}

// isJSONObject does not use gjson's check, which recurses as deep as the text nests.
func isJSONObject(text string) bool {
	return strings.HasPrefix(text, "{") && IsValidJSON(asBytes(text))
}

func words(value gjson.Result) string {
	var parts []string
	for _, word := range value.Array() {
		parts = append(parts, word.String())
	}
	return strings.Join(parts, " ")
}

// maxLayoutDepth bounds how far nested values are laid out. Deeper ones stay JSON.
const maxLayoutDepth = 6

// layOut returns the members of an object, but for one, a line each and with their strings unescaped.
func layOut(object gjson.Result, except string) string {
	var b strings.Builder
	writeMembers(&b, object, except, 0)
	return strings.TrimSuffix(b.String(), "\n")
}

func writeMembers(b *strings.Builder, parent gjson.Result, except string, depth int) {
	indent := strings.Repeat("  ", depth)
	parent.ForEach(func(key, value gjson.Result) bool {
		label := key.Str + ":"
		if parent.IsArray() {
			label = fmt.Sprintf("%d.", key.Int()+1)
		}
		mark := diffMark(key.Str)
		text := strings.TrimSuffix(value.String(), "\n")
		switch checklist := checklistOf(key.Str, value); {
		case except != "" && key.Str == except:
		case checklist != "":
			writeLines(b, indent, strings.TrimSuffix(checklist, "\n"))
		case value.Type == gjson.JSON && depth < maxLayoutDepth && len(value.Raw) > len("[]"):
			fmt.Fprintf(b, "%s%s\n", indent, label)
			writeMembers(b, value, "", depth+1)
		case mark != "":
			writeLines(b, indent+mark, text)
		case strings.Contains(text, "\n"):
			fmt.Fprintf(b, "%s%s\n", indent, label)
			writeLines(b, indent+"  ", text)
		default:
			fmt.Fprintf(b, "%s%s %s\n", indent, label, cmp.Or(text, value.Raw))
		}
		return true
	})
}

func writeLines(b *strings.Builder, prefix, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintf(b, "%s%s\n", prefix, line)
	}
}

// diffMark starts the lines of an edit's two sides.
func diffMark(key string) string {
	switch key {
	case "old_string", "old_str", "oldString", "oldText":
		return "- "
	case "new_string", "new_str", "newString", "newText":
		return "+ "
	default:
		return ""
	}
}

// unwrapResponse sets the Output of a hook's result that is an object: the text at the first
// of the paths that has any, or else the whole object laid out.
func unwrapResponse(result *Entry, paths ...string) {
	if !isJSONObject(result.Text) {
		return
	}
	response := gjson.Parse(result.Text)
	for _, path := range paths {
		if text := response.Get(path).Str; text != "" {
			result.setOutput(text)
			return
		}
	}
	result.setOutput(layOut(response, ""))
}
