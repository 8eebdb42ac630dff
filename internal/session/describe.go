package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
)

// maxDepth bounds how far nested values are laid out. Deeper ones stay JSON.
const maxDepth = 6

// Said returns an entry's text in a few words for a call, and otherwise in whole, as
// a person would read it. Hooks and transcripts mostly agree on it.
func Said(e *codec.Event, entry transcript.Entry) string {
	switch {
	case entry.Kind == transcript.Prompt:
		return AsTyped(entry.Text)
	case entry.Kind == transcript.Call:
		subject, _ := Input(entry.Text)
		return subject
	case entry.Kind == transcript.Result && e.Scope == codec.ScopeHook:
		return output(entry.Text)
	default:
		return entry.Text
	}
}

// AsTyped gives a slash command as the hook has it.
func AsTyped(text string) string {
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

// PatchedFiles returns the files that a patch of Codex's names.
func PatchedFiles(patch string) (paths []string) {
	for _, match := range patchedFile.FindAllStringSubmatch(patch, -1) {
		paths = append(paths, match[1])
	}
	return paths
}

// subjectKeys name what a call is about, the most telling first.
var subjectKeys = [...]string{
	"command", "cmd", "file_path", "notebook_path", "absolute_path", "pattern", "query", "url", "path", "dir_path",
	"skill", "subject", "summary", "description", "question", "message", "prompt", "input",
}

// Input takes a call's input apart: what it is about, such as a command or a path, and all the rest.
func Input(input string) (subject, rest string) {
	subject = input
	if object, ok := objectOf(input); ok {
		key := ""
		fields := object.Map()
		for _, candidate := range subjectKeys {
			if value := fields[candidate]; key == "" && (value.Str != "" || value.IsArray() && candidate == "command") {
				key = candidate
			}
		}
		var b strings.Builder
		layOut(&b, object, key, 0)
		subject = ""
		rest = strings.TrimSuffix(b.String(), "\n")
		if key != "" {
			subject = words(fields[key])
		}
	}
	if strings.HasPrefix(subject, "*** Begin Patch") {
		return strings.Join(PatchedFiles(subject), ", "), strings.TrimSpace(subject + "\n" + rest)
	}
	return subject, rest
}

func objectOf(text string) (gjson.Result, bool) {
	// gjson's check recurses as deep as the text nests, and this one has a limit.
	return gjson.Parse(text), strings.HasPrefix(text, "{") && json.Valid([]byte(text))
}

func words(value gjson.Result) string {
	var parts []string
	for _, word := range value.Array() {
		parts = append(parts, word.String())
	}
	return strings.Join(parts, " ")
}

// Printed returns a result without what Codex wraps a command's output in, but for a status that is not success.
func Printed(result string) string {
	if strings.HasPrefix(result, `{"output":`) && gjson.Get(result, "metadata.exit_code").Raw == "0" {
		return output(result)
	}
	header, printed, found := strings.Cut(result, "\nOutput:")
	if !found || !codexHeader.MatchString(header) {
		return result
	}
	return strings.TrimPrefix(codexStatus.FindString(header)+printed, "\n")
}

var (
	codexHeader = regexp.MustCompile(`^(?:Chunk ID: |Command: |Exit code: |Script )(?s:.*)\nWall time`)
	codexStatus = regexp.MustCompile(`(?m)^(?:(?:Process exited with code|Exit code:) [^0].*|Process running .*|Script failed.*)$`)
)

// output returns what a tool printed, from the structured response that a hook has.
func output(response string) string {
	object, ok := objectOf(response)
	if !ok {
		return response
	}
	if stdout := object.Get("stdout"); stdout.Exists() {
		return strings.Trim(stdout.Str+"\n"+object.Get("stderr").Str, "\n")
	}
	for _, path := range [...]string{"llmContent", "output", "file.content", "content.0.text"} {
		if text := object.Get(path).Str; text != "" {
			return text
		}
	}
	var b strings.Builder
	layOut(&b, object, "", 0)
	return b.String()
}

// changeMarks start the lines of an edit's two sides, as in a diff.
var changeMarks = map[string]string{"old_string": "- ", "new_string": "+ "}

// layOut writes the members of an object or array, but for one, with their strings unescaped.
func layOut(b *strings.Builder, parent gjson.Result, except string, depth int) {
	indent := strings.Repeat("  ", depth)
	parent.ForEach(func(key, value gjson.Result) bool {
		label := key.Str + ":"
		mark := changeMarks[key.Str]
		if parent.IsArray() {
			label = fmt.Sprintf("%d.", key.Int()+1)
		}
		switch text := strings.TrimSuffix(value.String(), "\n"); {
		case except != "" && key.Str == except:
		case value.Type == gjson.JSON && depth < maxDepth && len(value.Raw) > len("[]"):
			fmt.Fprintf(b, "%s%s\n", indent, label)
			layOut(b, value, "", depth+1)
		case mark == "" && !strings.Contains(text, "\n"):
			fmt.Fprintf(b, "%s%s %s\n", indent, label, cmp.Or(text, value.Raw))
		default:
			if mark == "" {
				fmt.Fprintf(b, "%s%s\n", indent, label)
			}
			for line := range strings.SplitSeq(text, "\n") {
				fmt.Fprintf(b, "%s%s%s\n", indent, cmp.Or(mark, "  "), line)
			}
		}
		return true
	})
}
