package install

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/install/jsonedit"
)

// disabled says why hooks that are in place will not run, and the remedy, if the user's settings say so.
// An administrator's policy shows only as silence.
func (r *Record) disabled() string {
	return map[agent.Name]func(*Record) string{agent.Claude: claudeDisabled, agent.Codex: codexDisabled, agent.Gemini: geminiDisabled}[r.Agent](r)
}

// settingsIn returns a file's JSON, or nothing if it has none.
func settingsIn(path string) jsonedit.Node {
	file, _ := load(path)
	d, err := jsonedit.Parse(file.before, true)
	if err != nil {
		return jsonedit.Node{}
	}
	return d.Root()
}

// strongest returns the value of a setting in the first of the files that has it, and that file.
func strongest(files []string, keys ...string) (value, file string) {
	for _, file := range files {
		if node := settingsIn(file).Get(keys...); node.Exists() {
			return node.String(), file
		}
	}
	return "", ""
}

func claudeDisabled(r *Record) string {
	files := []string{r.File}
	if r.Project != "" {
		files = []string{filepath.Join(filepath.Dir(r.File), "settings.local.json"), r.File, filepath.Join(r.Dir, "settings.json")}
	}
	if value, file := strongest(files, "disableAllHooks"); value == "true" {
		return file + " sets disableAllHooks; remove that setting"
	}
	return ""
}

func geminiDisabled(r *Record) string {
	files := []string{r.File, filepath.Join(r.Dir, "settings.json")}
	if value, file := strongest(files, "hooksConfig", "enabled"); value == "false" {
		return file + " sets hooksConfig.enabled to false; remove that setting"
	}
	for _, file := range files {
		for _, name := range settingsIn(file).Get("hooksConfig", "disabled").Children() {
			if name.String() == hookName {
				return fmt.Sprintf("%s has %q in hooksConfig.disabled; take it out of that list", file, hookName)
			}
		}
	}
	return ""
}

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

type codexState struct {
	Enabled     *bool  `toml:"enabled"`
	TrustedHash string `toml:"trusted_hash"`
	command     string
}

func readCodexConfig(r *Record) (c codexConfig) {
	c.path = filepath.Join(r.Dir, "config.toml")
	file, _ := load(c.path)
	_ = toml.Unmarshal(file.before, &c) // Codex itself says if it has a mistake
	return c
}

// states returns what the user has decided about each of Reel's hooks, which Codex keys by file, event and place.
func (c codexConfig) states(r *Record) (states []codexState) {
	found, _ := r.entries()
	for _, e := range found {
		event := strings.ToLower(regexp.MustCompile(`\B[A-Z]`).ReplaceAllString(e.event.Key, "_$0"))
		place := fmt.Sprintf(":%s:%d:%d", event, e.groupIndex, e.index)
		state, known := c.Hooks.State[r.File+place]
		if !known {
			state = c.Hooks.State[target(r.File)+place]
		}
		state.command = e.command()
		states = append(states, state)
	}
	return states
}

func codexDisabled(r *Record) string {
	c := readCodexConfig(r)
	off := func(on *bool) bool { return on != nil && !*on }
	if off(c.Features.Hooks) || off(c.Features.CodexHooks) {
		return c.path + " turns the feature hooks off; remove that setting"
	}
	for _, state := range c.states(r) {
		if off(state.Enabled) {
			return "some are turned off in /hooks; turn them on there"
		}
	}
	return ""
}

// noteTrust keeps what the hooks that Codex trusts are like, since a change leaves their old hashes in its settings.
func (r *Record) noteTrust() {
	if r.Agent != agent.Codex {
		return
	}
	trusted := map[string]string{}
	for _, state := range readCodexConfig(r).states(r) {
		if state.TrustedHash != "" {
			trusted[state.TrustedHash] = cmp.Or(r.Trusted[state.TrustedHash], state.command)
		}
	}
	r.Trusted = trusted
}

// untrusted reports whether Codex has a hook that the user has not trusted as it is now.
func (r *Record) untrusted() bool {
	return r.Agent == agent.Codex && slices.ContainsFunc(readCodexConfig(r).states(r), func(state codexState) bool {
		return state.TrustedHash == "" || cmp.Or(r.Trusted[state.TrustedHash], state.command) != state.command
	})
}
