package exclude

import (
	"path/filepath"
	"slices"
	"strings"
)

var (
	// sharedNames are the prompts of every project, and the names of all Codex's threads.
	sharedNames = []string{"history.jsonl", "session_index.jsonl"}
	// agentFolders keep their sessions further down, so a list at the top is no one session's.
	agentFolders = []string{".claude", ".codex", ".gemini"}
)

// IsShared reports whether path is a file in which an agent lists something of every project.
func IsShared(path string) bool {
	name := strings.TrimSuffix(filepath.Base(path), ".zst")
	atTop := slices.Contains(agentFolders, filepath.Base(filepath.Dir(path)))
	return slices.Contains(sharedNames, name) || atTop && strings.HasSuffix(name, ".jsonl")
}
