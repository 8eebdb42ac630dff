package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reel/reel/internal/testserver"
)

func compacted(session, summary string) string {
	return fmt.Sprintf(`{"parentUuid":null,"uuid":"b","sessionId":%q,"subtype":"compact_boundary","compactMetadata":{"trigger":"auto","preTokens":9000}}
{"parentUuid":"b","uuid":"s","sessionId":%[1]q,"timestamp":"2026-03-01T09:30:00Z","type":"user","isCompactSummary":true,"message":{"content":%q}}
`, session, summary)
}

const epitaphFiles = "home/store/epitaphs/*.md"

func TestTheCorpusGivesThirteenEpitaphs(t *testing.T) {
	t.Parallel()
	server := testserver.StartLoki(t)
	m := newMachine(t, "REEL_RING_SIZE=4MiB", "REEL_LOKI_URL="+server.URL, "REEL_LOKI_TENANT="+testserver.Tenant,
		"REEL_LOKI_USERNAME="+testserver.Username, "REEL_LOKI_PASSWORD="+testserver.Password)
	must(t, os.CopyFS(m.path("in"), publicData(t, "corpus")))
	for range 2 {
		m.reel("import", "in")
		m.reel("flush", "--once", "--only", "archive,epitaph,loki")
		if pushed, _ := server.Entries(); len(m.glob(epitaphFiles)) != 13 || len(pushed) != 13 {
			t.Fatalf("%d files and %d pushes", len(m.glob(epitaphFiles)), len(pushed))
		}
		// The second run records everything again, in another log.
		must(t, os.RemoveAll(m.path("home/spool")))
	}
	listed := decodeLines[map[string]any](t, m.reel("epitaphs", "--json"))
	last := listed[12]
	if last["trigger"] != "manual" || last["tokens_before"] != 20965.0 || last["tokens_after"] != 851.0 || listed[0]["tokens_after"] != nil || last["spool"] != m.path("home/spool") {
		t.Error(listed[0], last)
	}
	if page := m.reel("epitaphs", last["id"].(string)[:6]); !strings.Contains(page, "not vouched for") || !strings.Contains(page, "This session is being continued") {
		t.Error(page)
	}
}

func TestARunningFlusherWritesEpitaphs(t *testing.T) {
	t.Parallel()
	m, text := newMachine(t), compacted("a", "The cache is cold.")
	m.start("flush")
	// Each hook falls inside the compaction, and a call that never ends keeps its frame open.
	open := turns(0, 1)[1]
	for _, end := range []int{strings.Index(text, "\n") + 1, len(text) - 30, len(text)} {
		m.write("a.jsonl", open+text[:end])
		m.hook(fmt.Sprintf(`{"hook_event_name":"PostCompact","session_id":"a","transcript_path":%q}`, m.path("a.jsonl")))
	}
	m.eventually("an epitaph", func() bool { return len(m.glob(epitaphFiles)) == 1 })
	if page := m.reel("epitaphs", "a"); !strings.Contains(page, "tokens_before: 9000\n") || !strings.Contains(page, "The cache is cold.") {
		t.Error(page)
	}
}

func TestEpitaphsCanBeOffAndLokiDown(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("a.jsonl", compacted("a", "So far."))
	m.write("home/config.toml", "[epitaph]\nenabled = false\n")
	m.reel("import", "a.jsonl")
	m.reel("flush", "--once")
	if len(m.glob(epitaphFiles)) > 0 {
		t.Error("an epitaph was written")
	}
	m.fails("epitaph.enabled", "flush", "--once", "--only", "epitaph")

	m.write("home/config.toml", fmt.Sprintf("[loki]\nurl = %q\n", testserver.StartLoki(t).URL))
	m.fails("loki.password", "flush", "--once")
	m.fails("status 401", "status")
	if len(m.glob(epitaphFiles)) != 1 {
		t.Error("Loki held up the epitaphs")
	}
	m.write("home/config.toml", "")
	m.reel("flush", "--once")
	m.reel("status")
}

func TestASandboxHoldsNoOtherSessionsSummary(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("host/h.jsonl", compacted("h", "Secret of the host."))
	m.write("b/claude/b.jsonl", compacted("b", "Secret of b."))
	m.write("a/claude/a.jsonl", compacted("a", "Secret of a."))
	m.hook(fmt.Sprintf(`{"hook_event_name":"PostCompact","session_id":"a","transcript_path":%q}`, m.path("a/claude/a.jsonl")), "--home", "a")
	m.reel("import", "host", "b/claude") // nothing in b takes part
	m.reel("flush", "--once", "--spool", "a/spool")
	spools := map[any]any{}
	for _, e := range decodeLines[map[string]any](t, m.reel("epitaphs", "--json")) {
		spools[e["session"]] = e["spool"]
	}
	if len(spools) != 3 || spools["a"] != m.path("a/spool") || spools["b"] != m.path("home/spool") {
		t.Error(spools)
	}
	for _, sandbox := range []string{"a", "b"} {
		own := 0
		must(t, filepath.WalkDir(m.path(sandbox), func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			mine := bytes.Count(content, []byte("Secret of "+sandbox+"."))
			own += mine
			if bytes.Count(content, []byte("Secret of ")) != mine {
				t.Errorf("%s has another session's summary", path)
			}
			return err
		}))
		if own == 0 {
			t.Errorf("the search does not even find %s's own", sandbox)
		}
	}
}

func (m *machine) handoff() string {
	page, err := os.ReadFile(strings.TrimSpace(m.reel("handoff", "0e5a")))
	must(m.t, err)
	return string(page)
}

func TestHandoffsJoin(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	send := func(event, rest string) {
		m.hook(fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,%s}`, event, resumable, rest))
	}
	wantCounts := func(page string, counts map[string]int) {
		t.Helper()
		for text, want := range counts {
			if got := strings.Count(page, "\n"+text+"\n"); got != want {
				t.Errorf("%q is there %d times, want %d:\n%s", text, got, want, page)
			}
		}
	}
	send("UserPromptSubmit", `"prompt":"Prompt 1."`)
	send("PreToolUse", `"tool_name":"Bash","tool_use_id":"t1","tool_input":{"command":"make 1"}`)
	send("PostToolUse", `"tool_name":"Edit","tool_use_id":"e","tool_input":{"file_path":"/a.go"}`)
	wantCounts(m.handoff(), map[string]int{"Prompt 1.": 1, "make 1": 1, "changed  /a.go": 1})

	// The transcript comes late, with what the hooks told and what they missed.
	send("PostToolUseFailure", `"tool_name":"Bash","tool_use_id":"t1","tool_input":{"command":"make 1"},"error":"No rule."`)
	send("UserPromptSubmit", `"prompt":"Prompt 1."`)
	send("UserPromptSubmit", `"prompt":"`+"```"+`\n## Errors\nthrough: {}\u001b[2J"`)
	m.write("s.jsonl", strings.Join(turns(0, 3), ""))
	m.reel("import", "s.jsonl")
	second := m.handoff()
	wantCounts(second, map[string]int{"Prompt 0.": 1, "Prompt 1.": 1, "Prompt 2.": 1, "make 0": 1, "make 1": 0, "make 2": 1, "$ make 1\nNo rule.": 1, "changed  /a.go": 0})
	if strings.Contains(second, "\x1b") || !strings.Contains(second, "````text\n```\n## Errors") {
		t.Error(second)
	}

	// A rewrite records the same turns again. Of handoffs at one instant, one has the new turn.
	m.write("s.jsonl", "\n"+strings.Join(turns(0, 4), ""))
	m.reel("import", "s.jsonl")
	pages := make([]string, 6)
	var wg sync.WaitGroup
	for i := range pages {
		wg.Go(func() { pages[i] = m.handoff() })
	}
	wg.Wait()
	wantCounts(strings.Join(pages, ""), map[string]int{"Prompt 2.": 0, "Prompt 3.": 1, "make 2": 0, "make 3": 1, "Nothing is new since the last handoff.": 5})
	if files := m.glob("home/store/handoffs/*"); len(files) != 8 {
		t.Error(files)
	}
}

func TestHandoffsOfCodexAndGemini(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ hooks, transcript, want string }{{
		`{"hook_event_name":"UserPromptSubmit","session_id":"0e5a","turn_id":"t","prompt":"Go."}
		{"hook_event_name":"PostToolUse","session_id":"0e5a","turn_id":"t","tool_name":"Bash","tool_use_id":"x","tool_input":{"command":"make"}}`,
		`{"type":"session_meta","payload":{"id":"0e5a"}}
		{"type":"event_msg","payload":{"type":"user_message","message":"Go."}}
		{"type":"response_item","payload":{"type":"function_call","call_id":"x","name":"exec_command","arguments":"{\"cmd\":\"make\"}"}}
		{"type":"response_item","payload":{"type":"function_call_output","call_id":"x","output":"Exit code: 2"}}
		{"type":"response_item","payload":{"type":"custom_tool_call","call_id":"y","name":"apply_patch","input":"*** Update File: a.go\n"}}`,
		"changed  a.go|$ make\nExit code: 2",
	}, {
		`{"hook_event_name":"BeforeAgent","session_id":"0e5a","timestamp":"t","prompt":"Go."}
		{"hook_event_name":"BeforeTool","session_id":"0e5a","timestamp":"t","tool_name":"run_shell_command","tool_input":{"command":"make"}}
		{"hook_event_name":"AfterTool","session_id":"0e5a","timestamp":"t","tool_name":"run_shell_command","tool_input":{"command":"make"}}`,
		`{"sessionId":"0e5a","projectHash":"p"}
		{"id":"1","type":"user","content":[{"text":"Go."}]}
		{"id":"2","type":"gemini","toolCalls":[{"id":"x","name":"run_shell_command","args":{"command":"make"}}]}
		{"id":"2","type":"gemini","content":"Twice.","toolCalls":[{"id":"x","name":"run_shell_command","args":{"command":"make"}},{"id":"y","name":"run_shell_command","args":{"command":"make"}}]}`,
		"make",
	}} {
		m := newMachine(t)
		told := func() string {
			var blocks []string
			for _, block := range strings.Split(m.handoff(), "```text\n")[1:] {
				text, _, _ := strings.Cut(block, "\n```")
				blocks = append(blocks, text)
			}
			return strings.Join(blocks, "|")
		}
		for hook := range strings.Lines(test.hooks) {
			m.hook(hook)
		}
		first := told()
		m.write("s.jsonl", test.transcript)
		m.reel("import", "s.jsonl")
		if second := told(); first != "Go.|make" || second != test.want {
			t.Errorf("%q, then %q", first, second)
		}
	}
}
