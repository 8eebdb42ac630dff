// Package agent knows where each coding agent keeps its files. It opens none of them.
package agent

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"
)

// Name is the handle of an agent's events.
type Name string

// The agents whose folders are known.
const (
	Claude Name = "claude"
	Codex  Name = "codex"
	Gemini Name = "gemini"
)

// MaxProjectBytes is where Claude Code cuts the name of a project's folder.
const MaxProjectBytes = 200

var homeVariables = map[Name]string{
	Claude: "CLAUDE_CONFIG_DIR",
	Codex:  "CODEX_HOME",
	Gemini: "GEMINI_CLI_HOME",
}

// HomeVariable returns the environment variable that moves the agent's folder.
func (n Name) HomeVariable() string { return homeVariables[n] }

// Dir returns the absolute path of the agent's folder for this user.
func (n Name) Dir() (string, error) {
	user, err := os.UserHomeDir()
	dir := filepath.Join(user, "."+string(n))
	switch moved := os.Getenv(n.HomeVariable()); {
	case moved == "" && err != nil:
		return "", err
	case moved != "" && n == Gemini: // it stands for the user's home
		dir = filepath.Join(moved, ".gemini")
	case moved != "":
		dir = moved
	}
	return filepath.Abs(dir)
}

// Transcripts returns the folders under dir that hold the agent's transcripts. New ones go in the first.
func (n Name) Transcripts(dir string) (folders []string) {
	for _, name := range map[Name][]string{Claude: {"projects"}, Codex: {"sessions", "archived_sessions"}, Gemini: {"tmp"}}[n] {
		folders = append(folders, filepath.Join(dir, name))
	}
	return folders
}

// ClaudeProject returns the name of Claude Code's folder for sessions in cwd. It
// works on UTF-16 code units, as JavaScript does.
func ClaudeProject(cwd string) string {
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(norm.NFC.String(cwd))) {
		hash = hash*31 + int32(unit)
		if unit > unicode.MaxASCII || !unicode.In(rune(unit), unicode.Letter, unicode.Digit) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) <= MaxProjectBytes {
		return string(name)
	}
	return string(name[:MaxProjectBytes]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

// OldGeminiProject returns the name that Gemini CLI gave that folder before it marked each with a .project_root.
func OldGeminiProject(cwd string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(cwd))) }
