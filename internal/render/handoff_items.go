package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/session"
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
	kind     kind
	time     time.Time
	text     string
	call     string
	sighting session.Sighting
	old      bool
}

func itemsOf(e *codec.Event) (items []item) {
	for entry := range session.Entries(e) {
		it := item{time: entry.Time, call: strings.Clone(entry.CallID)}
		switch {
		case entry.Kind == transcript.Prompt:
			it.kind = prompt
			it.text = session.AsTyped(entry.Text)
		case entry.Kind == transcript.Call:
			it.kind, it.text = describeCall(entry.Tool, entry.Text)
		case entry.Kind == transcript.Failure, entry.Failed:
			it.kind = failure
			it.text = clip(entry.Text)
		}
		if it.text != "" {
			it.text, it.sighting = strings.Clone(it.text), session.Sight(e, entry, it.text)
			items = append(items, it)
		}
	}
	return items
}

// describeCall returns no text for a call that neither runs a command nor touches a file.
func describeCall(tool, input string) (_ kind, text string) {
	field := func(keys ...string) (value gjson.Result) {
		for i := 0; i < len(keys) && !value.Exists() && strings.HasPrefix(input, "{"); i++ {
			value = gjson.Get(input, keys[i])
		}
		return value
	}
	file := func(how string) string {
		if path := field("file_path", "notebook_path", "absolute_path", "path").Str; path != "" {
			return how + strings.ReplaceAll(path, "\n", `\n`)
		}
		return ""
	}
	switch tool {
	case "Bash", "PowerShell", "Shell", "shell", "shell_command", "local_shell", "exec_command", "exec", "run_shell_command":
		return command, cmp.Or(field("command", "cmd").String(), input)
	case "apply_patch":
		for _, path := range session.PatchedFiles(cmp.Or(field("command", "input").Str, input)) {
			text += changed + path + "\n"
		}
	case "Edit", "MultiEdit", "Write", "NotebookEdit", "write_file", "replace":
		text = file(changed)
	case "Read", "read_file":
		text = file(read)
	}
	return touch, text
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
func fresh(items []item) (found []item) {
	var once session.Once
	for _, old := range []bool{true, false} {
		for _, it := range items {
			if it.old == old && once.First(it.sighting) && !old {
				found = append(found, it)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b item) int { return a.time.Compare(b.time) })
	return found
}
