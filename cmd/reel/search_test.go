package main

import (
	"strings"
	"testing"
)

func TestSearch(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	text := strings.Join(turns(0, 2), "")
	for _, version := range []string{text, "\n" + text} {
		m.write("s.jsonl", version)
		m.reel("import", "s.jsonl")
	}
	m.hookEvent(resumable, "UserPromptSubmit", `"prompt":"Prompt 1."`)
	m.hookEvent(resumable, "PostToolUse", `"tool_name":"Bash","tool_use_id":"t1","tool_input":{"command":"make 1"},"tool_response":{"stdout":"Output 1."}`)
	m.hookEvent("other", "PreToolUse", `"tool_name":"Bash","tool_use_id":"x","tool_input":{"command":"echo \"CAF\u00c9 \u003c1\u003e\"\n\u001b[2J"}`)
	for query, want := range map[string]string{
		"prompt 1": resumable + "  2026-03-01 09:01:00  prompt   «Prompt 1».\n",
		"MAKE 1":   resumable + "  2026-03-01 09:01:01  Bash     «make 1»\n",
		"put 1":    resumable + "  2026-03-01 09:01:02  result   Out«put 1».\n",
		"ly 0.":    resumable + "  2026-03-01 09:00:03  reply    Rep«ly 0.»\n",
		"ly 0.*":   "", "tool_use": "", "command": "",
	} {
		if got := m.reel("search", query); got != want {
			t.Errorf("%q gives %q", query, got)
		}
	}
	if got := m.reel("search", `"café <1>"`); !strings.HasPrefix(got, "other  ") || !strings.HasSuffix(got, `echo «"CAFÉ <1>"» \x1b[2J`+"\n") {
		t.Errorf("%q", got)
	}
	if hits := decodeLines[map[string]string](t, m.reel("search", "reply", "--json", "--session", "0e5a", "--since", "2026-03-01T09:01")); len(hits) != 1 || hits[0]["after"] != " 1." {
		t.Error(hits)
	}
	if _, _, status := m.try("search", " "); status != exitUsage {
		t.Error("a blank text gives status", status)
	}
	// The last call of a session that died was captured in two parts.
	call := turns(7, 8)[1]
	for _, end := range []int{len(call) - 8, len(call)} {
		m.write("s.jsonl", "\n"+text+call[:end])
		m.reel("import", "s.jsonl")
	}
	if got := m.reel("search", "make 7"); !strings.Contains(got, "«make 7»") {
		t.Error(got)
	}
	for reader, got := range map[string]string{"handoff": m.handoff(), "replay": m.reel("replay")} {
		if strings.Count(got, "make 7") != 1 {
			t.Errorf("%s lacks the last call: %s", reader, got)
		}
	}
}
