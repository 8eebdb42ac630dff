package agent

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec/transcript"
)

// Codex is Codex CLI. A revert starts another file, and any file may later be archived or compressed:
//
//	sessions/YEAR/MONTH/DAY/rollout-TIME-SESSION[_ID].jsonl
//	archived_sessions/rollout-TIME-SESSION[_ID].jsonl
var Codex = register(&Agent{
	Name:    "codex",
	Title:   "Codex",
	Dialect: transcript.Codex,

	DirName:      ".codex",
	HomeVariable: "CODEX_HOME",
	Folders:      []string{"sessions", codexArchive},
	SharedFiles:  []string{"history.jsonl", "session_index.jsonl"},

	Hooks: &Hooks{
		File: "hooks.json",
		Events: []string{
			"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "SubagentStop",
			"Stop", "Interrupt", "PreCompact", "PostCompact", "SessionEnd",
		},
		Optional:    []string{"Interrupt"},
		Brief:       []string{"Interrupt"},
		AwaitedEnd:  "SessionEnd",
		TimeoutUnit: time.Second,
		Next:        "Start Codex and trust the new hooks in /hooks. It skips them until you do.",
		Disabled:    codexDisabled,
		TrustedAs:   codexTrustedAs,
	},
	Resume: &Resume{Locate: locateCodex, Elsewhere: codexElsewhere, Forget: codexForget},
})

const codexArchive = "archived_sessions"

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

// locateCodex keeps a rollout's name, since other rollouts point to it by that.
func locateCodex(s Session) (path, command string) {
	const layout = "rollout-2006-01-02T15-04-05-"
	name := strings.TrimSuffix(filepath.Base(s.RecordedPath), CompressedSuffix)
	began, err := time.Parse(layout, name[:min(len(name), len(layout))])
	ids, isLines := strings.CutSuffix(name[min(len(name), len(layout)):], linesSuffix)
	session, _, _ := strings.Cut(ids, "_")
	if err != nil || !isLines || !IsPlainID(ids) || session != s.ID {
		began = s.Began.Local()
		name = began.Format(layout) + s.ID + linesSuffix
	}
	command = "codex resume " + s.ID
	if filepath.Base(filepath.Dir(s.RecordedPath)) == codexArchive {
		return codexArchived(s, name), "codex unarchive " + s.ID + " && " + command
	}
	return filepath.Join(s.Transcripts, began.Format("2006/01/02"), name), command
}

func codexArchived(s Session, name string) string {
	return filepath.Join(filepath.Dir(s.Transcripts), codexArchive, name)
}

func codexElsewhere(s Session, path string) []string {
	name := filepath.Base(path)
	s.RecordedPath = name
	live, _ := locateCodex(s)
	return []string{live, codexArchived(s, name)}
}

// codexForget is for a paginated thread, whose turns Codex also keeps in a database.
func codexForget(s Session, header []byte) string {
	if gjson.GetBytes(header, "payload.history_mode").Str != "paginated" {
		return ""
	}
	return "codex delete " + s.ID
}
