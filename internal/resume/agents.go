package resume

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"
)

// maxProjectBytes is where Claude Code cuts the name of a project's folder.
const maxProjectBytes = 200

// locate returns the path at which the agent finds the session, and the command that resumes it.
func locate(agent string, s session) (path, command string, err error) {
	user, err := os.UserHomeDir()
	switch folder := func(variable, name string) string {
		if dir := os.Getenv(variable); dir != "" {
			err = nil
			return dir
		}
		return filepath.Join(user, name)
	}; agent {
	case "claude":
		path, command = claudePath(filepath.Join(folder("CLAUDE_CONFIG_DIR", ".claude"), "projects"), s), "claude --resume "
	case "codex":
		path, command = codexPath(filepath.Join(folder("CODEX_HOME", ".codex"), "sessions"), s), "codex resume "
	case "gemini":
		path, command = geminiPath(filepath.Join(folder("GEMINI_CLI_HOME", ""), ".gemini", "tmp"), s), "gemini --resume "
	default:
		return "", "", fmt.Errorf("only sessions of Claude Code, Codex and Gemini CLI can be put back, and this one's agent is %q; use --to DIR", cmp.Or(agent, "unknown"))
	}
	if err == nil {
		path, err = filepath.Abs(path)
	}
	return path, command + s.id, err
}

func claudePath(projects string, s session) string {
	name := projectName(s.cwd)
	// Builds differ in the hash that ends a long name, so one that is in use wins.
	if len(name) > maxProjectBytes {
		used := []string{filepath.Base(filepath.Dir(s.path))}
		entries, _ := os.ReadDir(projects)
		for _, entry := range entries {
			used = append(used, entry.Name())
		}
		for _, other := range used {
			if strings.HasPrefix(other, name[:maxProjectBytes+1]) {
				name = other
			}
		}
	}
	return filepath.Join(projects, cmp.Or(os.Getenv("CLAUDE_CODE_PROJECT_DIR_NAME"), name), s.id+".jsonl")
}

// projectName works on UTF-16 code units, as JavaScript does.
func projectName(cwd string) string {
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(norm.NFC.String(cwd))) {
		if hash = hash*31 + int32(unit); unit > unicode.MaxASCII || !unicode.In(rune(unit), unicode.Letter, unicode.Digit) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) <= maxProjectBytes {
		return string(name)
	}
	return string(name[:maxProjectBytes]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

func codexPath(sessions string, s session) string {
	const layout = "rollout-2006-01-02T15-04-05-"
	began, err := time.Parse(layout, strings.TrimSuffix(filepath.Base(s.path), s.id+".jsonl"))
	if err != nil {
		began = s.began.Local()
	}
	return filepath.Join(sessions, began.Format("2006/01/02"), began.Format(layout)+s.id+".jsonl")
}

// geminiPath uses the folder that is marked as the project's. Without one it uses
// the older name, a hash, from which Gemini CLI fills the folder that it makes.
func geminiPath(tmp string, s session) string {
	project := fmt.Sprintf("%x", sha256.Sum256([]byte(s.cwd)))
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
