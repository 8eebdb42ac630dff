package restore

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/reel/reel/internal/agent"
)

// locate returns the path at which the agent finds the session on the platform goos, and the command that resumes it.
func locate(handle, goos string, s target) (path, command string, err error) {
	var pathIn func(transcripts string, s target) string
	name := agent.Name(handle)
	switch name {
	case agent.Claude:
		pathIn = claudePath
		command = "claude --resume "
	case agent.Codex:
		pathIn = codexPath
		command = "codex resume "
	case agent.Gemini:
		pathIn = geminiPath
		command = "gemini --resume "
	default:
		return "", "", fmt.Errorf("only sessions of Claude Code, Codex and Gemini CLI can be put back, and this one's agent is %q; use --to DIR", cmp.Or(handle, "unknown"))
	}
	dir, err := name.Dir()
	if err != nil {
		return "", "", err
	}
	// Gemini CLI looks for a session of its macOS sandbox only in that sandbox.
	if name == agent.Gemini && goos == "darwin" && agent.SandboxRoot(s.path) != "" {
		return pathIn(name.SandboxTranscripts(dir), s), "gemini --sandbox --resume " + s.id, nil
	}
	return pathIn(name.Transcripts(dir)[0], s), command + s.id, nil
}

func claudePath(projects string, s target) string {
	name := agent.ClaudeProject(s.cwd)
	// Builds differ in the hash that ends a long name, so one that is in use wins.
	if len(name) > agent.MaxProjectBytes {
		used := []string{filepath.Base(filepath.Dir(s.path))}
		entries, _ := os.ReadDir(projects)
		for _, entry := range entries {
			used = append(used, entry.Name())
		}
		for _, other := range used {
			if strings.HasPrefix(other, name[:agent.MaxProjectBytes+1]) {
				name = other
			}
		}
	}
	return filepath.Join(projects, cmp.Or(os.Getenv("CLAUDE_CODE_PROJECT_DIR_NAME"), name), s.id+".jsonl")
}

func codexPath(sessions string, s target) string {
	const layout = "rollout-2006-01-02T15-04-05-"
	began, err := time.Parse(layout, strings.TrimSuffix(filepath.Base(s.path), s.id+".jsonl"))
	if err != nil {
		began = s.began.Local()
	}
	return filepath.Join(sessions, began.Format("2006/01/02"), began.Format(layout)+s.id+".jsonl")
}

// geminiPath uses the folder that is marked as the project's. Without one it uses
// the older name, a hash, from which Gemini CLI fills the folder that it makes.
func geminiPath(tmp string, s target) string {
	project := agent.OldGeminiProject(s.cwd)
	entries, _ := os.ReadDir(tmp)
	for _, entry := range entries {
		if root, _ := os.ReadFile(filepath.Join(tmp, entry.Name(), ".project_root")); strings.TrimSpace(string(root)) == s.cwd {
			project = entry.Name()
		}
	}
	name := filepath.Base(s.path)
	if !regexp.MustCompile(`^session-[\w-]+\.jsonl?$`).MatchString(name) {
		name = fmt.Sprintf("session-%s-%.8s.jsonl", s.began.UTC().Format("2006-01-02T15-04"), s.id)
	}
	return filepath.Join(tmp, project, "chats", name)
}

// claudeName returns where a subagent's or a tool's file goes in the project's
// folder, or "" for a recorded path that is no such file's.
func claudeName(id, recorded string) string {
	recorded = filepath.Clean("/" + recorded)
	for _, folder := range []string{"/subagents/", "/tool-results/"} {
		if at := strings.LastIndex(recorded, folder); at >= 0 {
			return id + recorded[at:]
		}
	}
	if name := filepath.Base(recorded); strings.HasPrefix(name, "agent-") {
		return name
	}
	return ""
}
