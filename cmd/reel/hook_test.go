package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"golang.org/x/term"
)

func TestTheHookTellsAgentsApartAndKeepsEveryByte(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	cases := [][2]string{
		{`{"session_id":"s","transcript_path":"/projects/p/s.jsonl","hook_event_name":"PreToolUse","tool_input":{"a":"}\"{\\"}}` + "\n", "claude PreToolUse s"},
		{`{"session_id":"s","transcript_path":"/projects/p/s.jsonl","hook_event_name":"MessageDisplay","turn_id":"t"}`, "claude MessageDisplay s"},
		{`{"session_id":"s","transcript_path":"/projects/p/s.jsonl","hook_event_name":"SessionEnd"}`, "claude SessionEnd s alarm"},
		{`{"session_id":"x","transcript_path":null,"hook_event_name":"SessionStart","model":"m"}`, "codex SessionStart x"},
		{`{"session_id":"x","transcript_path":"/c/rollout-x.jsonl","hook_event_name":"PreCompact"}`, "codex PreCompact x alarm"},
		{`{"session_id":"g","hook_event_name":"AfterTool","timestamp":"2026-01-01T00:00:00Z"}`, "gemini AfterTool g"},
		{"\ufeff" + `{"conversation_id":"c","cursor_version":"3","hook_event_name":"sessionEnd"}` + "\r\n", "cursor sessionEnd c alarm"},
		{`{"session_id":"\ud800","hook_event_name":"Stop"}`, "unknown Stop \ufffd"},
		{`{"session_id":7}`, "unknown Unknown "},
		{`{"cut":"sho`, "unknown Unparsed "},
		{"{not JSON} " + strings.Repeat("\xff\x00", 100_000), "unknown Unparsed "},
		{strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20), "unknown Unparsed "},
		{"", "unknown Unparsed "},
		{"", "unknown Unparsed "},
	}
	for _, c := range cases {
		m.hook(c[0], "--no-such-flag", "--drain=soon")
	}
	events := m.events()
	if len(events) != len(cases) {
		t.Fatalf("%d events", len(events))
	}
	for i, e := range events {
		got := e.Handle + " " + e.Event + " " + e.Session
		if e.Alarm {
			got += " alarm"
		}
		if got != cases[i][1] || e.bytes() != cases[i][0] {
			t.Errorf("%.100q: got %s", cases[i][0], got)
		}
	}
}

func TestTheHookDoesNotWaitForStdinToClose(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for _, input := range []string{`{"hook_event_name":"Stop"}`, `{"never":"fini`} {
		cmd := m.command("reel-hook")
		stdin, err := cmd.StdinPipe()
		must(t, err)
		fmt.Fprint(stdin, input)
		must(t, cmd.Run())
	}
	if got := m.reel("replay", "--raw"); got != "{\"hook_event_name\":\"Stop\"}\n{\"never\":\"fini\n" {
		t.Errorf("got %q", got)
	}
}

func TestEightHooksOnAFullRingLoseNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=1MiB")
	const writers, each = 8, 40
	payload := func(writer, n int) string {
		return fmt.Sprintf(`{"hook_event_name":"PostToolUse","id":"%d-%d","pad":"%s"}`, writer, n, strings.Repeat("x", 10_000))
	}
	var wg sync.WaitGroup
	for writer := range writers {
		wg.Go(func() {
			for n := range each {
				m.hook(payload(writer, n))
			}
		})
	}
	wg.Wait()
	if len(m.glob("home/spool/overflow/*")) < 100 || !strings.Contains(m.reel("status"), "overflow files in") {
		t.Fatal("the ring did not overflow")
	}
	m.reel("flush", "--once")
	seen := map[string]bool{}
	for i, e := range m.events() {
		if e.Seq != uint64(i+1) || seen[e.Payload] {
			t.Fatalf("frame %d is out of order or a repeat", e.Seq)
		}
		seen[e.Payload] = true
	}
	for i := range writers * each {
		if !seen[payload(i/each, i%each)] {
			t.Fatalf("event %d of writer %d is lost", i%each, i/each)
		}
	}
}

func TestTheHookCapturesTranscriptsAtTheEndOfATurn(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=64KiB")
	send := func(name string) {
		m.hook(fmt.Sprintf(`{"session_id":"s1","hook_event_name":%q,"transcript_path":%q}`, name, m.path("p/s1.jsonl")))
	}
	content := "{\"sessionId\":\"s1\"}\n"
	m.write("p/s1.jsonl", content)
	send("PostToolUse")
	m.fails("no transcript", "restore", "s1")
	for _, name := range []string{"Stop", "PreCompact", "SessionEnd"} {
		content += strings.Repeat(`{"more":"`+strings.Repeat(name, 100)+"\"}\n", 200)
		content = strings.Replace(content, "more", "edit", 1)
		m.write("p/s1.jsonl", content)
		if name == "SessionEnd" {
			m.write("p/s1/tool-results/t.txt", "spilled")
		}
		send(name)
		if m.reel("restore", "s1") != content {
			t.Fatalf("not captured at %s", name)
		}
	}
	if got := m.reel("restore", "s1", "--transcript", "t.txt"); got != "spilled" || !strings.HasPrefix(m.reel("import", "p"), "Imported 0 sessions (0 B) from 0") {
		t.Errorf("the sidecar is %q, or import recorded bytes again", got)
	}
}

func TestTheHookStartsAFlusherThatExitsWhenIdle(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_FLUSH_IDLE=500ms")
	m.hook(`{}`)
	if len(m.glob("home/store")) > 0 {
		t.Fatal("a bare hook started a flusher")
	}
	m.hook(`{}`, "--drain", "1m")
	if !m.statusHas(`"archived_seq":2`)() {
		t.Fatal("--drain returned before the archive had the event")
	}
	m.eventually("the flusher exit", m.statusHas(`"flusher_running":false`))
	m.hook(`{}`, "--flush")
	m.eventually("the third event archived", m.statusHas(`"archived_seq":3`))
	m.eventually("the flusher exit", m.statusHas(`"flusher_running":false`))
}

func TestTheHookExplainsItselfOnATerminal(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	need(t, "a terminal", err)
	defer terminal.Close()
	if !term.IsTerminal(int(terminal.Fd())) {
		t.Skip("this system's /dev/ptmx is no terminal until its other end is open")
	}
	cmd := m.command("reel-hook")
	cmd.Stdin = terminal
	output, err := cmd.Output()
	if err != nil || !strings.Contains(string(output), "Usage: reel-hook") || len(m.glob("*")) > 0 {
		t.Errorf("it said %q, %v, and made %v", output, err, m.glob("*"))
	}
}

func TestTheHookLinksNothingHeavy(t *testing.T) {
	t.Parallel()
	output, err := exec.Command("go", "list", "-deps", "../reel-hook").Output()
	must(t, err)
	for _, heavy := range []string{"zstd", "avro", "humanize", "crypto", "regexp", "\nnet\n"} {
		if strings.Contains(string(output), heavy) {
			t.Errorf("reel-hook imports %s", heavy)
		}
	}
}
