package agent

import (
	"path/filepath"
	"strings"
)

// geminiSandbox is where Gemini CLI keeps its chats under the macOS sandbox,
// which may write to the user's cache folder and not to .gemini.
const geminiSandbox = "/.cache/.gemini/tmp"

// SandboxTranscripts returns the folder that holds the transcripts of the agent whose
// folder is dir when it runs in its own sandbox, or "" if it has no such folder.
func (n Name) SandboxTranscripts(dir string) string {
	if n != Gemini {
		return ""
	}
	return filepath.Join(filepath.Dir(dir), geminiSandbox)
}

// SandboxRoot returns the folder that an agent's sandbox may write to, if path is in or at
// a folder that SandboxTranscripts names, and otherwise "". No link below it can be trusted.
func SandboxRoot(path string) string {
	user, _, found := strings.Cut(path+"/", geminiSandbox+"/")
	if !found {
		return ""
	}
	return user + "/.cache"
}
