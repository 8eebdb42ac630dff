package transcript

import (
	"slices"
	"strings"

	"github.com/reel/reel/codec"
)

// SessionOf returns the session that an event belongs to, or "". That is its correlation id, except
// for a prompt history, which the first release filed under the first session that it names.
func SessionOf(e *codec.Event) string {
	if e.Scope == codec.ScopeTranscript && Role(e.Name) == MainFile && wasMisfiled(e.Detail["path"]) {
		return ""
	}
	return e.CorrelationID
}

// wasMisfiled knows only the agents of the first release, so a new agent adds nothing to it.
func wasMisfiled(path string) bool {
	name := strings.TrimSuffix(fileName(path), ".zst")
	isAtTop := slices.Contains([]string{".claude", ".codex", ".gemini"}, parentFolder(path, 1))
	return name == "history.jsonl" || name == "session_index.jsonl" || isAtTop && strings.HasSuffix(name, ".jsonl")
}
