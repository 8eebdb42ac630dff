package main

import (
	"bufio"
	"errors"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func TestReplayTellsEachThingOnceInWords(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	const call = `"tool_name":"Bash","tool_use_id":"t0","tool_input":{"command":"make 0"}`
	m.hookEvent(resumable, "SessionStart", `"source":"startup"`)
	m.hookEvent(resumable, "UserPromptSubmit", `"prompt":"Prompt 0."`)
	m.hookEvent(resumable, "PreToolUse", call)
	m.hookEvent(resumable, "PostToolUse", call+`,"tool_response":{"stdout":"Output\n0."}`)
	m.hookEvent(resumable, "PostToolUseFailure", `"agent_id":"a","tool_name":"Read","tool_use_id":"x","tool_input":{"file_path":"a.go"},"error":"absent"`)
	m.write("s.jsonl", strings.Join(turns(0, 1), ""))
	m.reel("import", "s.jsonl")
	got := regexp.MustCompile(`(?m)^ +\d+  \S+ \S+  `+resumable[:8]+`  `).ReplaceAllString(m.reel("replay"), "")
	if want := `SessionStart  startup
user          Prompt 0.
Bash          make 0
  result      Bash: Output 0.
» Read        a.go
» failed      Read: absent
file          ` + m.path("s.jsonl") + `
Transcript    (as above)
assistant     Reply 0.
`; got != want {
		t.Error(got)
	}
}

func TestALiveViewOpensWithTheLatestFrames(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("lines", strings.Repeat("old\n", 10)+strings.Repeat("recent\n", recentFrames))
	m.reel("emit", "Line", "--lines", "--payload", "lines")
	follower := m.command("reel", "replay", "--follow")
	output, err := follower.StdoutPipe()
	must(t, errors.Join(err, follower.Start()))
	t.Cleanup(func() { _ = follower.Process.Kill() })
	lines := bufio.NewScanner(output)
	expect := func(ending string) {
		if !lines.Scan() || !strings.HasSuffix(lines.Text(), ending) {
			t.Fatalf("got %q, want %q", lines.Text(), ending)
		}
	}
	for range recentFrames {
		expect("recent")
	}
	m.hookEvent("s", "UserPromptSubmit", `"prompt":"Live."`)
	expect("user          Live.")
	must(t, errors.Join(follower.Process.Signal(syscall.SIGINT), follower.Wait()))
}
