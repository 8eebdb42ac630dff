package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/testserver"
)

// workIn creates a folder, and a transcript of Claude Code's for a session there that says its own id.
func (m *machine) workIn(dir, session string) {
	must(m.t, os.MkdirAll(m.path(dir), 0o700))
	name := "claude/projects/" + agent.Claude.ProjectFolder(m.path(dir)) + "/" + session + ".jsonl"
	m.write(name, said(session, m.path(dir), session, time.Now()))
}

func (m *machine) git(arguments ...string) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Reel", "-c", "user.email=reel@example.com"}, arguments...)...)
	cmd.Dir = m.dir
	cmd.Env = m.env
	if output, err := cmd.CombinedOutput(); err != nil {
		m.t.Fatal(string(output), err)
	}
}

// addWorktree also creates the repository.
func (m *machine) addWorktree(repository, worktree string) {
	m.git("init", "-q", repository)
	m.git("-C", repository, "commit", "-q", "--allow-empty", "-m", "Begin")
	m.git("-C", repository, "worktree", "add", "-q", m.path(worktree))
}

// Each case has sessions that say "classified" and "open", and must be screened alike on every way in and out.
func TestEveryWayScreensAlike(t *testing.T) {
	t.Parallel()
	folders := func(excluded, open string) func(*machine) {
		return func(m *machine) {
			m.workIn(excluded, "classified")
			m.workIn(open, "open")
		}
	}
	for name, c := range map[string]struct {
		entry string
		work  func(*machine)
	}{
		"a sibling with the same lossy name": {"~/w/client/api", folders("w/client/api", "w/client-api")},
		"a sibling of equal length":          {"~/w/日本", folders("w/日本", "w/中国")},
		"a sibling in another case":          {"~/w/Secret", folders("w/Secret", "w/secret")},
		"two stars":                          {"~/code/secret/**", folders("code/secret", "code/open")},
		"the variable HOME":                  {"$HOME/code/secret", folders("code/secret/sub", "code/open")},
		"a relative path":                    {"code/secret", folders("code/secret", "code/open")},
		"another case":                       {"~/code/Secret", folders("code/secret", "code/open")},
		"a wildcard":                         {"~/code/client-*", folders("code/client-a/sub", "code/clients")},
		"NFC of a folder in NFD":             {"~/Société", folders(norm.NFD.String("Société"), "Societe")},
		"a worktree": {"~/w/secret", func(m *machine) {
			m.addWorktree("w/secret", "trees/fix")
			folders("trees/fix/sub", "trees/other")(m)
		}},
		"the prompts of every project": {"~/w/secret", func(m *machine) {
			folders("w/secret", "w/open")(m)
			m.write("claude/history.jsonl", `{"display":"hello","sessionId":"open"}`+"\n"+`{"display":"classified"}`+"\n")
		}},
		"the thread names of every project": {"~/w/secret", func(m *machine) {
			folders("w/secret", "w/open")(m)
			m.write("claude/session_index.jsonl", `{"id":"open","thread_name":"classified"}`+"\n")
			m.write("claude/.codex/newer.jsonl", `{"id":"open","text":"classified"}`+"\n")
		}},
		"an old Gemini session below": {"~/w/secret", func(m *machine) {
			folders("w/secret/sub", "w/open")(m)
			name := fmt.Sprintf("claude/tmp/%x/chats/session-e.json", sha256.Sum256([]byte(m.path("w/secret/sub"))))
			m.write(name, `{"sessionId":"e","projectHash":"","text":"classified"}`)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, noLake)
			m := f.machine("REEL_RING_SIZE=64KiB")
			c.work(m)
			exclusion := fmt.Sprintf("record.exclude = [%q]", c.entry)
			wantOnlyOpen := func(way, text string) {
				if strings.Contains(text, "classified") || !strings.Contains(text, `"open"`) {
					t.Errorf("%s gave %s", way, text)
				}
			}
			m.write("imported/config.toml", exclusion)
			m.reel("import", "claude", "--home", "imported")
			wantOnlyOpen("the import", m.reel("replay", "--raw", "--home", "imported"))

			m.write("hooked/config.toml", exclusion)
			for _, path := range m.glob("claude/projects/*/*.jsonl") {
				m.hook(fmt.Sprintf(`{"hook_event_name":"Stop","transcript_path":%q}`, path), "--home", "hooked")
			}
			wantOnlyOpen("the hook", m.reel("replay", "--raw", "--home", "hooked"))

			m.reel("import", "claude")
			m.configure(exclusion)
			m.reel("flush", "--once")
			wantOnlyOpen("the upload", f.pulled().reel("replay", "--raw"))
			m.wantGreen()
		})
	}
}

func TestLokiGetsNoSummaryOfAnExcludedProject(t *testing.T) {
	t.Parallel()
	server := testserver.StartLoki(t)
	m := newMachine(t, "REEL_RING_SIZE=64KiB")
	for _, name := range []string{"classified", "open"} {
		m.write("in/"+name+".jsonl", said(name, "/w/"+name, "hello", time.Now())+compacted(name, name))
	}
	m.reel("import", "in")
	m.configure("record.exclude = ['/w/classified']", lokiTable(server))
	m.reel("flush", "--once")
	if entries, _ := server.Entries(); len(entries) != 1 || strings.Contains(entries[0].Line, "classified") {
		t.Error("Loki has", entries)
	}
}

func TestACutOffPayloadIsScreened(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	m := f.machine("REEL_RING_SIZE=64KiB")
	m.write("secret/file", "")
	cutOff := fmt.Sprintf(`{"session_id":"s","cwd":%q,"prompt":"classified`, m.path("secret"))
	m.hook(cutOff)
	m.hook(`{"session_id":"o","cwd":"/w","prompt":"open`)
	m.configure("record.exclude = ['~/secret']")
	m.hook(cutOff)
	inFolder := m.command("reel-hook")
	inFolder.Dir = m.path("secret")
	inFolder.Stdin = strings.NewReader(`{"prompt":"classified`)
	must(t, inFolder.Run())
	if got := m.eventNames(); got != "Unparsed Unparsed" {
		t.Error("the hook recorded", got)
	}
	m.reel("flush", "--once")
	if got := f.pulled().eventNames(); got != "Withheld Unparsed" {
		t.Error("the bucket has", got)
	}
}

func TestWhatALiftedExclusionWithheldGoesUpOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	m := f.machine("REEL_RING_SIZE=64KiB")
	m.workIn("secret", "classified")
	m.workIn("open", "open")
	m.reel("import", "claude")
	m.configure("record.exclude = ['~/secret']")
	m.reel("flush", "--once")
	collector := f.pulled().withEngine()
	collector.wantAnswer("open", "SELECT session_id FROM messages")

	m.configure("")
	m.reel("flush", "--once")
	if got := f.pulled().sessionIDs(); got != "open" {
		t.Error("unasked, the bucket got", got)
	}
	m.cure("withheld from 1 object")
	collector.reel("pull", "-i", f.key)
	if collector.reel("replay", "--json") != m.reel("replay", "--json") {
		t.Error("a home that had pulled the stand-in still has it")
	}
	collector.wantAnswer("classified open", "SELECT session_id FROM messages ORDER BY 1")
	collector.wantGreen()
}

// wantNote fails the test unless status and the doctor both pass, and both have the text.
func (m *machine) wantNote(text string) {
	m.t.Helper()
	for _, command := range []string{"status", "doctor"} {
		if got := m.reel(command); !strings.Contains(got, text) {
			m.t.Errorf("%s does not say %q: %s", command, text, got)
		}
	}
}

func (m *machine) wantOnlyTheOpenSession() {
	m.t.Helper()
	if got := m.sessionIDs(); got != "open" {
		m.t.Error("the sessions are", got)
	}
}

func TestASessionStaysExcludedWhenItsWayInIsRemoved(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ open, remove func(*machine) }{
		"a worktree": {
			open:   func(m *machine) { m.addWorktree("secret", "work") },
			remove: func(m *machine) { m.git("-C", "secret", "worktree", "remove", m.path("work")) },
		},
		"a link": {
			open:   func(m *machine) { must(m.t, os.Symlink("work", m.path("secret"))) },
			remove: func(m *machine) { m.remove("secret") },
		},
	} {
		t.Run(name+", which only a hook saw", func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "REEL_RING_SIZE=64KiB")
			m.configure("record.exclude = ['~/secret']")
			c.open(m)
			m.workIn("work", "classified")
			m.workIn("open", "open")
			m.hookEvent("classified", "Stop", fmt.Sprintf(`"cwd":%q`, m.path("work")))
			c.remove(m)
			m.remove("home/spool")
			m.reel("import", "claude")
			m.wantOnlyTheOpenSession()

			m.write("work/another-project", "")
			m.wantNote("work is not recorded, since it once belonged")
			m.configure("")
			m.reel("import", "claude")
			if !strings.Contains(m.sessionIDs(), "classified") {
				t.Error("the memory outlasts its entry")
			}
		})
		t.Run(name+", whose frames were withheld", func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			m := f.machine("REEL_RING_SIZE=64KiB")
			c.open(m)
			m.workIn("work", "classified")
			m.workIn("open", "open")
			m.reel("import", "claude")
			m.configure("record.exclude = ['~/secret']")
			m.reel("flush", "--once")
			c.remove(m)
			for _, path := range m.glob("home/store/uploads/*/*.revised") {
				must(t, os.Remove(path))
			}
			m.reel("doctor", "--fix")
			f.pulled().wantOnlyTheOpenSession()
		})
	}
}

func TestAMovedHomeKeepsItsHistoryExcluded(t *testing.T) {
	t.Parallel()
	for _, entry := range []string{"~/code/secret", "$HOME/code/secret", "code/secret", "~/code/sec*"} {
		for _, remembers := range []bool{true, false} {
			old := newMachine(t, "REEL_RING_SIZE=64KiB")
			old.workIn("code/secret", "classified")
			old.workIn("code/open", "open")
			old.configure(fmt.Sprintf("record.exclude = [%q]", entry))
			old.reel("install", "claude")
			m := newMachine(t, "REEL_RING_SIZE=64KiB")
			for _, path := range old.glob("*") {
				must(t, os.Rename(path, m.path(filepath.Base(path))))
			}
			if remembers {
				m.reel("import", "claude")
			} else {
				m.remove("home/excluded.json")
			}
			m.reel("install", "claude")
			m.wantOnlyTheOpenSession()
			m.reel("status")
		}
	}
}
