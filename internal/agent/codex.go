package agent

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"github.com/reel/reel/codec/transcript"
)

// Codex is Codex CLI. A session is one file, which it may later archive or compress:
//
//	sessions/YEAR/MONTH/DAY/rollout-TIME-SESSION.jsonl
var Codex = register(&Agent{
	Name:    "codex",
	Title:   "Codex",
	Dialect: transcript.Codex,

	DirName:      ".codex",
	HomeVariable: "CODEX_HOME",
	Folders:      []string{"sessions", "archived_sessions"},
	SharedFiles:  []string{"history.jsonl", "session_index.jsonl"},

	Hooks: &Hooks{
		File: "hooks.json",
		Events: []string{
			"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "SubagentStop",
			"Stop", "PreCompact", "PostCompact", "SessionEnd",
		},
		AwaitedEnd:  "SessionEnd",
		TimeoutUnit: time.Second,
		Next:        "Start Codex and trust the new hooks in /hooks. It skips them until you do.",
		Disabled:    codexDisabled,
		TrustedAs:   codexTrustedAs,
	},
	Resume: &Resume{Locate: locateCodex},
})

// codexConfig is what Codex's config.toml says of hooks.
type codexConfig struct {
	path     string
	Features struct {
		Hooks      *bool `toml:"hooks"`
		CodexHooks *bool `toml:"codex_hooks"`
	} `toml:"features"`
	Hooks struct {
		State map[string]codexState `toml:"state"`
	} `toml:"hooks"`
}

// codexState is what the user has decided about one hook.
type codexState struct {
	Enabled     *bool  `toml:"enabled"`
	TrustedHash string `toml:"trusted_hash"`
}

func readCodexConfig(s Setup) codexConfig {
	c := codexConfig{path: filepath.Join(s.Dir, "config.toml")}
	_ = toml.Unmarshal(s.Read(c.path), &c) // Codex itself says if it has a mistake
	return c
}

// stateOf goes by the file, the event and the position, as Codex does.
func (c codexConfig) stateOf(s Setup, h Handler) codexState {
	position := fmt.Sprintf(":%s:%d:%d", snakeCase(h.Event), h.Group, h.Index)
	if state, known := c.Hooks.State[s.File+position]; known {
		return state
	}
	return c.Hooks.State[s.RealFile+position]
}

func snakeCase(name string) string {
	var snake []rune
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake = append(snake, '_')
		}
		snake = append(snake, unicode.ToLower(r))
	}
	return string(snake)
}

func codexDisabled(s Setup) string {
	c := readCodexConfig(s)
	isOff := func(on *bool) bool { return on != nil && !*on }
	if isOff(c.Features.Hooks) || isOff(c.Features.CodexHooks) {
		return c.path + " turns the feature hooks off; remove that setting"
	}
	for _, h := range s.Handlers {
		if isOff(c.stateOf(s, h).Enabled) {
			return "some are turned off in /hooks; turn them on there"
		}
	}
	return ""
}

func codexTrustedAs(s Setup) []string {
	c := readCodexConfig(s)
	var hashes []string
	for _, h := range s.Handlers {
		hashes = append(hashes, c.stateOf(s, h).TrustedHash)
	}
	return hashes
}

func locateCodex(s Session) (path, command string) {
	const layout = "rollout-2006-01-02T15-04-05-"
	began, err := time.Parse(layout, strings.TrimSuffix(filepath.Base(s.RecordedPath), s.ID+linesSuffix))
	if err != nil {
		began = s.Began.Local()
	}
	path = filepath.Join(s.Transcripts, began.Format("2006/01/02"), began.Format(layout)+s.ID+linesSuffix)
	return path, "codex resume " + s.ID
}
