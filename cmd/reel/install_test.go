package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

var hookFiles = map[string]string{"claude": "claude/settings.json", "codex": "codex/hooks.json", "gemini": ".gemini/settings.json"}

type installedHook struct {
	Command string
	Timeout int
}

// installed returns the last hook of each event in an agent's file.
func (m *machine) installed(file string) map[string]installedHook {
	var settings struct {
		Hooks map[string][]struct{ Hooks []installedHook }
	}
	must(m.t, json.Unmarshal([]byte(m.read(file)), &settings))
	hooks := map[string]installedHook{}
	for event, groups := range settings.Hooks {
		hooks[event] = groups[len(groups)-1].Hooks[0]
	}
	return hooks
}

// fire runs a command as an agent would, and fails the test unless it is silent and exits 0.
func (m *machine) fire(command, input string) {
	m.t.Helper()
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdin = m.dir, append(slices.Clip(m.env), "REEL_HOME="+m.path("not-the-home"), "PATH=/nowhere"), strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 {
		m.t.Errorf("%s said %q, %v", command, output, err)
	}
}

// withOwnPrograms gives the machine copies that it may break, and returns their folder.
func (m *machine) withOwnPrograms(dir string) string {
	must(m.t, os.MkdirAll(m.path(dir), 0o700))
	for _, name := range []string{"reel", "reel-hook"} {
		must(m.t, os.Link(filepath.Join(programs, name), m.path(dir+"/"+name)))
	}
	m.programs, m.env = m.path(dir), append(m.env, "PATH="+m.path(dir)+":/usr/bin:/bin")
	return dir
}

func (m *machine) tree() (listing string) {
	must(m.t, filepath.WalkDir(m.dir, func(path string, entry fs.DirEntry, err error) error {
		listing += path + "\n"
		if err == nil && entry.Type().IsRegular() {
			listing += m.read(strings.TrimPrefix(path, m.dir))
		}
		return err
	}))
	return listing
}

func TestEachInstalledCommandReachesTheArchive(t *testing.T) {
	t.Parallel()
	for agent, fields := range map[string]string{"claude": `"cwd":"/w"`, "codex": `"turn_id":"t"`, "gemini": `"timestamp":"2026-03-01T09:30:00Z"`} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "REEL_FLUSH_IDLE=3s")
			home := `a "home" $x; it's`
			m.env = append(m.env, "REEL_HOME="+m.path(home))
			m.withOwnPrograms("my `programs' \\")
			m.reel("install", agent)
			hooks := m.installed(hookFiles[agent])
			for event, hook := range hooks {
				m.fire(hook.Command, fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s",%s}`, event, fields))
				m.eventually("a flusher", m.statusHas(`"flusher_running":true`)) // or the next hook starts a rival, which outlives the test
				drains, want := strings.Contains(hook.Command, "--drain"), map[string]int{"claude": 10, "codex": 10, "gemini": 10_000}[agent]
				if drains || event == "Interrupt" {
					want = 3
				}
				if drains != (event == "SessionEnd" && agent != "gemini") || hook.Timeout != want || slices.Contains([]string{"WorktreeCreate", "MessageDisplay", "AfterModel"}, event) {
					t.Errorf("%s has %+v", event, hook)
				}
			}
			m.eventually("the events in the archive", m.statusHas(fmt.Sprintf(`"archived_seq":%d,`, len(hooks))))
			for _, e := range m.events() {
				delete(hooks, e.Event)
				if e.Handle != agent {
					t.Errorf("%s is labelled %s", e.Event, e.Handle)
				}
			}
			if len(hooks) > 0 || len(m.glob("not-the-home")) > 0 {
				t.Error("not recorded here:", hooks)
			}
			m.awaitNoFlusher()
		})
	}
}

func TestCursorRunsClaudesHooksUnderItsOwnName(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.reel("install", "claude", "--writer-only")
	m.fire(m.installed(hookFiles["claude"])["Stop"].Command, `{"hook_event_name":"stop","conversation_id":"c","cursor_version":"2"}`)
	if e := m.events(); len(e) != 1 || e[0].Handle != "cursor" || len(m.glob("home/spool/flusher.lock")) > 0 {
		t.Errorf("got %+v", e)
	}
}

func TestUninstallGivesBackTheOriginal(t *testing.T) {
	t.Parallel()
	for _, original := range []string{"", " \n", "{}", "{\n}\n", `{"hooks":{}}`, `{"hooks":{"Stop":[{"hooks":[{"command":"reel-hook"}]}],"Setup":[{"hooks":[{"command":"reel-hook"}]}]}}`, "{\r\n\t\"hooks\": {\"Stop\": [ ]},\r\n\t\"n\": 1e400\r\n}"} {
		m := newMachine(t)
		m.write("dotfiles/claude.json", original)
		must(t, os.Chmod(m.path("dotfiles/claude.json"), 0o664))
		must(t, os.Mkdir(m.path("claude"), 0o700))
		must(t, os.Symlink("../dotfiles/claude.json", m.path(hookFiles["claude"])))
		before := m.tree()
		if diff := m.reel("install", "claude", "--dry-run"); !strings.Contains(diff, "PreToolUse") || m.tree() != before {
			t.Fatal("the dry run shows\n", diff)
		}
		m.reel("install", "claude")
		once := m.tree()
		m.reel("install", "claude")
		if m.tree() != once || m.read(strings.TrimPrefix(m.glob("home/installs/*.bak")[0], m.dir)) != original {
			t.Errorf("%q: a second install changed something, or there is no backup", original)
		}
		m.reel("install", "claude", "--writer-only")
		m.reel("uninstall", "claude")
		m.reel("uninstall", "claude")
		info, err := os.Stat(m.path(hookFiles["claude"]))
		_, linkErr := os.Readlink(m.path(hookFiles["claude"]))
		if got := m.read("dotfiles/claude.json"); got != original || err != nil || linkErr != nil || info.Mode() != 0o664 || len(m.glob("home/config.toml")) > 0 {
			t.Errorf("%q became %q: %v, %v", original, got, err, linkErr)
		}
	}
}

func TestARunningFlusherHeedsAnUninstall(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.reel("install", "claude")
	m.reel("install", "codex")
	m.write("claude/projects/p/before.jsonl", said("before", "/w", "hello", time.Now()))
	flusher := m.start("flush")
	m.eventually("the first session", func() bool { return len(m.events()) == 1 })
	m.reel("uninstall", "claude")
	m.write("claude/projects/p/after.jsonl", said("after", "/w", "hello", time.Now()))
	m.write("codex/sessions/other.jsonl", said("other", "/w", "hello", time.Now()))
	must(t, errors.Join(flusher.Process.Signal(os.Interrupt), flusher.Wait())) // it sweeps once more as it stops
	if e := m.events(); len(e) != 2 || e[1].Session != "other" {
		t.Errorf("got %+v", e)
	}
}

func said(session, cwd, text string, when time.Time) string {
	return fmt.Sprintf(`{"type":"assistant","sessionId":%q,"cwd":%q,"timestamp":%q,"message":{"content":%q}}`+"\n", session, cwd, when.Format(time.RFC3339Nano), text)
}

func TestABrokenProgramBlocksNoAgentAndTheDoctorSaysSo(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	hook := m.withOwnPrograms("bin") + "/reel-hook"
	m.reel("install", "gemini")
	if said := m.reel("doctor"); !strings.Contains(said, "settings.json work") || len(m.events()) > 0 {
		t.Error("the doctor says", said)
	}
	command, whole := m.installed(hookFiles["gemini"])["BeforeTool"].Command, m.read(hook)
	must(t, os.Remove(m.path(hook)))
	m.fire(command, "{}")
	m.fails("no such file", "doctor")
	for _, broken := range []string{"", whole[:100], "#!/bin/sh\necho panic; echo panic >&2; exit 2\n"} {
		must(t, os.WriteFile(m.path(hook), []byte(broken), 0o700))
		m.fire(command, "{}")
		m.fails("reel-hook recorded nothing", "doctor")
	}
	// Here the hook finds no flusher beside it.
	must(t, os.WriteFile(m.path(hook), []byte(whole), 0o700))
	must(t, os.Remove(m.path("bin/reel")))
	must(t, os.WriteFile(m.path("bin/reel"), []byte("#!/bin/sh\n"), 0o700))
	m.programs = programs
	m.fails("did not archive", "doctor")
}

func TestTheDoctorKnowsWhatCodexTrustsAndWhichProjectsAreGone(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	wantNote := func(note string, want bool) {
		t.Helper()
		if said := m.reel("doctor"); strings.Contains(said, "NOTE "+note) != want {
			t.Error("the doctor says", said)
		}
	}
	m.reel("install", "codex")
	wantNote("Start Codex", true)
	var trust strings.Builder
	for event := range strings.FieldsSeq("session_start user_prompt_submit pre_tool_use post_tool_use subagent_start subagent_stop stop interrupt pre_compact post_compact session_end") {
		fmt.Fprintf(&trust, "[hooks.state.'%s:%s:0:0']\ntrusted_hash = '%[2]s'\n", m.path(hookFiles["codex"]), event)
	}
	m.write("codex/config.toml", trust.String())
	wantNote("Start Codex", false)
	m.reel("install", "codex", "--writer-only")
	wantNote("Start Codex", true)
	m.reel("install", "codex")
	wantNote("Start Codex", false)

	m.write("project/README", "")
	inProject := *m
	inProject.dir = m.path("project")
	inProject.reel("install", "claude", "--project")
	must(t, os.RemoveAll(inProject.dir))
	wantNote("The project", true)
}

// unitWords undoes systemd's quoting, for a line whose every word is in double quotes.
func unitWords(t *testing.T, line string) (words []string) {
	for decoder := json.NewDecoder(strings.NewReader(line)); decoder.More(); {
		var word string
		must(t, decoder.Decode(&word))
		words = append(words, strings.NewReplacer("%%", "%", "$$", "$").Replace(word))
	}
	return words
}

func TestTheServiceSweepsAndRaisesANotice(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it would start a real launchd job")
	}
	m := newMachine(t)
	m.env = append(m.env, "REEL_HOME="+m.path(`100% "$HOME"`))
	m.withOwnPrograms("bin")
	for _, name := range []string{"systemctl", "notify-send"} {
		must(t, os.WriteFile(m.path("bin/"+name), []byte("#!/bin/sh\necho "+name+` "$@" >> "$HOME/calls"`), 0o700))
	}
	m.reel("install", "claude")
	m.reel("install", "service")
	_, line, _ := strings.Cut(m.read(".config/systemd/user/reel.service"), "ExecStart=")
	sweep := func() error {
		words := unitWords(t, line)
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Env = append(slices.Clip(m.env), "REEL_HOME=")
		return cmd.Run()
	}
	m.write("claude/projects/p/s.jsonl", said("s", "/w", "hello", time.Now().Add(-time.Hour)))
	must(t, sweep())
	if len(m.events()) != 1 {
		t.Error("the sweep recorded", m.events())
	}
	m.write(hookFiles["claude"], "{}")
	if sweep() == nil {
		t.Error("the sweep passed with no hooks")
	}
	m.reel("uninstall", "service")
	want := "systemctl --user daemon-reload\nsystemctl --user enable --now reel.timer\n" +
		"notify-send Reel needs attention Sessions may be going unrecorded. Run: reel doctor\nsystemctl --user disable --now reel.timer\n"
	if got := m.read("calls"); got != want || len(m.glob(".config/systemd/user/*")) > 0 {
		t.Error("the calls were\n", got)
	}
}
