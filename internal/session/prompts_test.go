package session_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
)

const promptHistory = `{"display":"of one project","sessionId":"s"}
{"display":"of another","sessionId":"t"}
`

// fileUnder records a whole history.jsonl under a session, as earlier releases did.
func (h *history) fileUnder(session, content string, captured int) {
	must(h.t, h.capturer.Writer.Put(&codec.Event{
		Time:          time.Now(),
		Scope:         codec.ScopeTranscript,
		Name:          string(transcript.MainFile),
		CorrelationID: session,
		Payload:       []byte(content),
		Detail: map[string]string{
			"transcript": "0123456789abcdef",
			"lineage":    fmt.Sprint(captured),
			"generation": "1",
			"offset":     "0",
			"prefix":     "0",
			"ending":     "whole",
			"path":       "/agent/history.jsonl",
			"captured":   fmt.Sprint(captured),
		},
	}))
}

func TestPromptHistoryThatWasFiledUnderSessions(t *testing.T) {
	h := newHistory(t, t.TempDir())
	t.Cleanup(h.close)
	h.save([]byte(prompt("one", 1)))
	h.fileUnder("t", `{"display":"pruned since","sessionId":"t"}`+"\n", 1)
	h.fileUnder("s", promptHistory, 2)

	own := scan(t, "s", h)
	if len(own.Transcripts) != 1 || own.Transcripts[0].Path != h.path || own.OnlyPromptHistory() {
		t.Errorf("session s has %d transcripts", len(own.Transcripts))
	}
	if !scan(t, "t", h).OnlyPromptHistory() {
		t.Error("t is taken for a recorded session")
	}

	all := scan(t, "", h)
	file, err := all.Choose("history.jsonl")
	must(t, err)
	plan, _ := file.Latest()
	if file.Session != "" || len(file.Generations) != 2 || contentOf(t, all, plan) != promptHistory {
		t.Errorf("the history is of session %q, with %d generations", file.Session, len(file.Generations))
	}
	if !all.Held()("s", file.ID, transcript.Point{}.After([]byte(promptHistory))) {
		t.Error("a checkpoint that still names the session is taken for a loss")
	}
}
