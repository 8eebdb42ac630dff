package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	must(t, kong.Visit(newParser(&commands{}).Model, func(v kong.Visitable, next kong.Next) error {
		command, ok := v.(*kong.Node)
		if !ok || command.Type != kong.CommandNode {
			return next(nil)
		}
		lines := regexp.MustCompile(`(?m)^  reel ([^>|\n]*)`).FindAllStringSubmatch(command.Detail, -1)
		if len(lines) == 0 {
			t.Error(command.FullPath(), "has no example")
		}
		for _, line := range lines {
			if _, err := newParser(&commands{}).Parse(regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(line[1], -1)); err != nil {
				t.Errorf("%s: %v", line[0], err)
			}
		}
		return next(nil)
	}))
}

func TestUsageErrorsSuggestAndExitWithTwo(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for arguments, want := range map[string]string{"": "reel install claude", "sesions": `did you mean "sessions"`, "status --jsn": `"reel status --help"`, "install cursor": "gemini"} {
		if stdout, stderr, status := m.try(strings.Fields(arguments)...); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("reel %s: status %d: %s%s", arguments, status, stdout, stderr)
		}
	}
	if version := m.reel("--version"); !strings.HasPrefix(version, "reel ") || m.reel("help", "restore") != m.reel("restore", "--help") {
		t.Error("the version is", version)
	}
}

func TestBashCompletes(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.reel("emit", "E", "--session", "0e5a")
	m.reel("emit", "E", "--session", "0$(reboot)")
	for words, want := range map[string]string{
		"rest": "restore", "lake ''": "snapshots compact expire rebuild", "install co": "codex", "install --dry": "--dry-run", "show 0": "0e5a",
		"replay --session ''": "0e5a", "--home elsewhere show 0": "", "query --format = c": "csv", "import ''": "",
	} {
		cmd := exec.Command("bash", "-c", `eval "$(reel completion bash)"; COMP_WORDS=(reel `+words+`); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _reel; echo "${COMPREPLY[*]}"`)
		cmd.Dir, cmd.Env = m.dir, m.env
		if got, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("reel %s gives %q, %v", words, got, err)
		}
	}
}

func TestAClosedPipeEndsEveryReaderQuietly(t *testing.T) {
	t.Parallel()
	m := newMachine(t).withEngine()
	m.hook(`{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"hello"}`)
	for _, arguments := range [][]string{{"replay", "--follow"}, {"sessions"}, {"show", "s"}, {"search", "hello"}, {"status"}, {"query", "FROM events"}, {"--help"}} {
		reader, writer, err := os.Pipe()
		must(t, err)
		reader.Close()
		var stderr strings.Builder
		cmd := m.command("reel", arguments...)
		cmd.Stdout, cmd.Stderr = writer, &stderr
		_ = cmd.Run()
		if stderr.Len() > 0 && !strings.HasPrefix(stderr.String(), "Adding new events") {
			t.Errorf("reel %v says %s", arguments, &stderr)
		}
		writer.Close()
	}
}
