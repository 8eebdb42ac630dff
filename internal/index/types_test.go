package index

import (
	"fmt"
	"testing"
)

func (h *testHome) wantTypes(maxBytes int64, want string) {
	h.t.Helper()
	counts, unread, err := UnknownTypes(h.store, h.view(), maxBytes)
	must(h.t, err)
	if got := fmt.Sprint(counts, unread); got != want {
		h.t.Errorf("within %d bytes: got %s, want %s", maxBytes, got, want)
	}
}

func TestARecordCountsOnce(t *testing.T) {
	h := newTestHome(t)
	const mood = `{"type":"mood"}` + "\n"
	h.record("a/s.jsonl", claudePrompt("s", 1)+mood[:9])
	h.record("a/s.jsonl", claudePrompt("s", 1)+mood)
	h.record("a/s.jsonl", claudePrompt("s", 2)+mood)
	h.record("copy/s.jsonl", claudePrompt("s", 2)+mood)
	h.record("a/s/tool-results/output.jsonl", mood)
	h.wantTypes(1<<20, "[{claude  mood 1}] 0")
	h.record("a/s/subagents/agent-a.jsonl", claudePrompt("s", 3)+mood)
	h.wantTypes(1<<20, "[{claude  mood 2}] 0")
}

func TestEachCountReadsTheLatestSessionsThatFit(t *testing.T) {
	h := newTestHome(t)
	old := claudePrompt("a", 1) + `{"type":"old"}` + "\n"
	h.record("a.jsonl", old)
	h.record("b.jsonl", claudePrompt("b", 2)+`{"type":"new"}`+"\n")
	h.wantTypes(int64(len(old)), "[{claude  new 1}] 1")
	h.wantTypes(int64(len(old)), "[{claude  new 1} {claude  old 1}] 0")
	h.wantTypes(0, "[{claude  new 1} {claude  old 1}] 0")
	h.record("a.jsonl", old+claudePrompt("a", 3))
	h.wantTypes(0, "[{claude  old 1} {claude  new 1}] 1")
}
