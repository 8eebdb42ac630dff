package agent

import "testing"

func TestOnlyAPlainNameIsAProject(t *testing.T) {
	for _, test := range []struct {
		agent      *Agent
		path, want string
	}{
		{Claude, "/u/.claude/projects/-w-shop/s.jsonl", "-w-shop"},
		{Claude, "/u/.claude/projects/s.jsonl", ""},
		{Claude, "/u/.claude/projects/a b/s.jsonl", ""},
		{Claude, "/u/.claude/projects/../projects/-w/s.jsonl", ""},
		{Claude, "/u/old/s.jsonl", ""},
		{Gemini, "/u/.gemini/tmp/shop/chats/session-1.json", "shop"},
		{Gemini, "/u/old/shop/chats/session-1.json", ""},
		{Codex, "/u/.codex/sessions/2026/03/01/rollout-1.jsonl", ""},
	} {
		if got := test.agent.ProjectOf(test.path); got != test.want {
			t.Errorf("%s is of the project %q, want %q", test.path, got, test.want)
		}
	}
}
