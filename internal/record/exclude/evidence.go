package exclude

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// maxVisited bounds the memory for a session that keeps changing its folder.
	maxVisited = 64
	// geminiWorkspace is in the context that Gemini CLI opens a chat with, as JSON has it.
	geminiWorkspace = `**Workspace Directories:**\n  - `
)

// AddLine takes from one line of a transcript what it says of the session's folder.
func (session *Session) AddLine(line []byte) {
	if session.ProjectHash == "" && bytes.Contains(line, []byte(`"projectHash"`)) {
		// In a chat that is saved as one document, the key has a line to itself.
		object := append([]byte("{"), bytes.TrimLeft(line, "\ufeff \t{")...)
		session.ProjectHash = strings.Clone(gjson.GetBytes(object, "projectHash").Str)
	}
	dir := ""
	if bytes.Contains(line, []byte(`"cwd"`)) {
		dir = cmp.Or(gjson.GetBytes(line, "cwd").Str, gjson.GetBytes(line, "payload.cwd").Str)
	}
	if dir == "" && len(session.Folders) == 0 {
		dir = workspaceIn(line)
	}
	session.AddFolder(dir)
}

// AddFolder notes the next folder that the session worked in, unless it is "".
func (session *Session) AddFolder(dir string) {
	switch {
	case dir == "", slices.Contains(session.Folders, dir), slices.Contains(session.Visited, dir):
	case len(session.Folders) == 0:
		session.Folders = []string{strings.Clone(dir)}
	case len(session.Visited) < maxVisited:
		session.Visited = append(session.Visited, strings.Clone(dir))
	}
}

func workspaceIn(line []byte) string {
	before, after, found := bytes.Cut(line, []byte(geminiWorkspace))
	if !found || !bytes.Contains(before, []byte("session_context")) {
		return ""
	}
	rest := gjson.Parse(`"` + string(after)).Str
	dir, _, _ := strings.Cut(rest, "\n")
	return dir
}

// InPayload returns what a hook's payload says, even one that is cut off.
func InPayload(payload []byte) Session {
	var session Session
	start := max(bytes.IndexByte(payload, '{'), 0)
	gjson.ParseBytes(payload[start:]).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "transcript_path":
			session.Transcript = value.Str
		case "cwd", "workspace_roots":
			for _, dir := range value.Array() {
				if dir.Str != "" {
					session.Folders = append(session.Folders, dir.Str)
				}
			}
		}
		return true
	})
	return session
}
