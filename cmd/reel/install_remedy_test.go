package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var quotedCommand = regexp.MustCompile(`run "([^"]+)"`)

// followAdvice runs the first command that a text says to run.
func (m *machine) followAdvice(text string) {
	m.t.Helper()
	match := quotedCommand.FindStringSubmatch(text)
	if match == nil {
		m.t.Fatal("no command is advised in:", text)
	}
	m.runInShell(match[1])
}

// cure fails the test unless the doctor names the cause, and passes once its advice is followed.
func (m *machine) cure(cause string) {
	m.t.Helper()
	stdout, stderr, status := m.try("doctor")
	_, advice, named := strings.Cut(stdout, cause)
	if status != 1 || !named {
		m.t.Fatalf("the doctor exits %d and does not say %q: %s%s", status, cause, stdout, stderr)
	}
	m.followAdvice(advice)
	m.reel("doctor")
}

func (m *machine) sessionIDs() string {
	var ids []string
	for _, row := range m.sessionRows() {
		ids = append(ids, row.ID)
	}
	return strings.Join(ids, " ")
}

func hoursAgo(n time.Duration) time.Time { return time.Now().Add(-n * time.Hour) }

func TestAHomeWorksOnAnotherMachine(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"copied", "moved"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			old := newMachine(t, "REEL_RING_SIZE=64KiB")
			old.write("claude/projects/p/before.jsonl", said("before", "/w", "hello", hoursAgo(3)))
			old.write("home/config.toml", "[transcripts]\nfolders = [\""+old.path("mine")+"\"]\n")
			old.write("secret/README", "")
			old.reel("install", "claude", "--exclude", "secret")
			oldHooks := old.read(hookFiles["claude"])
			m := newMachine(t)
			must(t, os.CopyFS(m.path("home"), os.DirFS(old.path("home"))))
			if how == "moved" {
				must(t, os.RemoveAll(old.dir))
			}
			m.write("secret/README", "")
			m.write("claude/projects/p/secret.jsonl", said("secret", m.path("secret"), "hello", hoursAgo(2)))

			m.cure("does not record into this home")
			m.write("claude/projects/p/after.jsonl", said("after", "/w", "hello", hoursAgo(2)))
			m.write("mine/listed.jsonl", said("listed", "/w", "hello", hoursAgo(1)))
			m.reel("flush", "--once")
			if m.sessionIDs() != "listed after before" || len(m.installed(hookFiles["claude"])) == 0 {
				t.Error("the sessions are", m.sessionIDs())
			}
			m.reel("uninstall", "claude")
			if len(m.glob("home/installs/*.json")) > 0 || strings.Contains(m.read("home/config.toml"), "projects") {
				t.Error("the uninstall left", m.glob("home/installs/*.json"), m.read("home/config.toml"))
			}
			if how == "copied" && old.read(hookFiles["claude"]) != oldHooks {
				t.Error("the original's hooks were changed")
			}
		})
	}
}

func TestEachRemedyForAnInstallClearsItsProblem(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		cause string
		harm  func(*machine)
	}{
		"the hooks are gone": {"no longer has", func(m *machine) { m.write(hookFiles["claude"], "{}") }},
		"the hooks of another folder are gone": {"no longer has", func(m *machine) {
			m.write(hookFiles["claude"], "{}")
			m.env = append(m.env, "CLAUDE_CONFIG_DIR=")
		}},
		"one hook has a matcher": {"lacks Reel's hooks", func(m *machine) {
			m.write(hookFiles["claude"], strings.Replace(m.read(hookFiles["claude"]), `"hooks": [`, `"matcher": "Bash", "hooks": [`, 1))
		}},
		"the home has moved on this machine": {"does not record into this home", func(m *machine) {
			must(m.t, os.Rename(m.path("home"), m.path("moved")))
			m.env = append(m.env, "REEL_HOME="+m.path("moved"))
		}},
		"the programs have moved": {"no such file", func(m *machine) {
			must(m.t, os.RemoveAll(m.path("bin")))
			m.programs = programs
			m.withOwnPrograms("elsewhere")
		}},
		"the hook is not executable": {"permission denied", func(m *machine) {
			hook := m.read("bin/reel-hook")
			must(m.t, os.Remove(m.path("bin/reel-hook")))
			m.write("bin/reel-hook", hook)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "REEL_RING_SIZE=64KiB")
			m.withOwnPrograms("bin")
			m.reel("install", "claude")
			test.harm(m)
			m.cure(test.cause)
		})
	}
}

func TestAnInstallNamesALinkAndItsRemedyRecordsWhatIsBehindIt(t *testing.T) {
	t.Parallel()
	for agent, link := range map[string]string{
		"claude": "claude/projects/-home-dev-shop",
		"codex":  "codex/sessions/2026",
		"gemini": ".gemini/tmp/shop/chats",
	} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "REEL_RING_SIZE=64KiB")
			m.write("shared work/first.jsonl", said("first", "/w", "hello", hoursAgo(2)))
			m.write("host/private.jsonl", said("private", "/w", "hello", hoursAgo(2)))
			must(t, os.MkdirAll(filepath.Dir(m.path(link)), 0o700))
			must(t, os.Symlink(m.path("shared work"), m.path(link)))
			_, advice, named := strings.Cut(m.reel("install", agent), link)
			if !named || m.sessionIDs() != "" {
				t.Fatal("the link is not named, or was followed:", m.sessionIDs())
			}
			m.followAdvice(advice)
			if m.sessionIDs() != "first" || strings.Contains(m.reel("install", agent), link) {
				t.Fatal("the link is still named, or the sessions are", m.sessionIDs())
			}

			// What was trusted is the folder, and not wherever the link leads later.
			must(t, os.Remove(m.path(link)))
			must(t, os.Symlink(m.path("host"), m.path(link)))
			m.write("shared work/second.jsonl", said("second", "/w", "hello", hoursAgo(1)))
			m.reel("flush", "--once")
			if m.sessionIDs() != "second first" {
				t.Error("the sessions are", m.sessionIDs())
			}
		})
	}
}

func TestSessionsOfGeminisSandboxAreRecorded(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=64KiB")
	m.reel("install", "gemini")
	// An install of an earlier release follows only this folder.
	m.write("home/config.toml", "[transcripts]\nfolders = [\""+m.path(".gemini/tmp")+"\"]\n")
	chat := func(session string, when time.Time) {
		m.write(".cache/.gemini/tmp/shop/chats/session-"+session+".jsonl", `{"sessionId":"`+session+`","projectHash":"h"}
{"id":"1","type":"gemini","content":"hello","timestamp":"`+when.Format(time.RFC3339Nano)+`"}
`)
	}
	chat("first", hoursAgo(1))
	m.cure("from its sandbox")
	chat("second", time.Now())
	m.reel("flush", "--once")
	m.reel("doctor") // its hooks were silent, as they must be there
	if m.sessionIDs() != "second first" {
		t.Error("the sessions are", m.sessionIDs())
	}
}
