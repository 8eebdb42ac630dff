package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
)

// prompt returns a line of session s, dated that many minutes into one morning.
func prompt(text string, minute int) string {
	return fmt.Sprintf(`{"type":"user","sessionId":"s","timestamp":"2026-03-01T09:%02d:00Z","message":{"content":%q}}`+"\n", minute, text)
}

// saveAs writes and captures a file of session s, at a path below the history's folder.
func (h *history) saveAs(name, content string) {
	h.path = filepath.Join(h.dir, name)
	must(h.t, os.MkdirAll(filepath.Dir(h.path), 0o700))
	h.save([]byte(content))
}

// scan returns the catalog of a session in the spools of the histories.
func scan(t *testing.T, sessionID string, histories ...*history) *session.Catalog {
	t.Helper()
	var all store.View
	for _, h := range histories {
		view, err := store.Store(t.TempDir()).View(h.capturer.Writer.Spool)
		must(t, err)
		t.Cleanup(func() { view.Close() })
		all.Logs = append(all.Logs, view.Logs...)
	}
	catalog, err := session.Scan(&all, sessionID, time.Time{})
	must(t, err)
	return catalog
}

func contentOf(t *testing.T, catalog *session.Catalog, plan session.Plan) string {
	t.Helper()
	var text bytes.Buffer
	must(t, plan.Missing)
	must(t, catalog.WriteTo(&text, plan))
	return text.String()
}

func TestTheDefaultGeneration(t *testing.T) {
	const (
		bookkeeping = `{"type":"queue-operation","sessionId":"s","timestamp":"2026-03-01T10:00:00Z"}` + "\n"
		chat        = "{\n  \"messages\": [\n    {\n \"id\": \"1\", \"type\": \"user\",\n \"content\": \"hello\"}\n  ]\n}"
		task        = `{"type":"user","sessionId":"s","isSidechain":true,"message":{"content":"look"}}` + "\n"
	)
	talk := prompt("one", 1) + prompt("two", 2)
	for _, test := range []struct {
		name     string
		file     string
		versions []string
		want     int
	}{
		{"wiped", "s.jsonl", []string{talk, ""}, 0},
		{"wiped twice", "s.jsonl", []string{talk, bookkeeping, ""}, 0},
		{"cut back to its header", "s.jsonl", []string{bookkeeping + talk, bookkeeping}, 0},
		{"cut inside its first line", "s.jsonl", []string{talk, talk[:30]}, 0},
		{"pruned", "s.jsonl", []string{talk, prompt("one", 1)}, 1},
		{"wiped and taken up again", "s.jsonl", []string{talk, "", prompt("three", 3)}, 2},
		{"a subagent with only its task", "s/subagents/agent-a.jsonl", []string{task, bookkeeping}, 0},
		{"a chat in one document", "chats/session-1.json", []string{chat, `{"messages": []}`}, 0},
		{"a plain file", "s.jsonl", []string{"a long line\n", "short\n"}, 1},
		{"a plain file that is wiped", "s.jsonl", []string{"a long line\n", "short\n", ""}, 1},
		{"a sidecar that quoted a transcript", "s/tool-results/out.txt", []string{talk, "other"}, 1},
		{"a sidecar that is wiped", "s/tool-results/out.txt", []string{"output", ""}, 0},
		{"always empty", "s.jsonl", []string{""}, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			h := newHistory(t, t.TempDir())
			t.Cleanup(h.close)
			for _, version := range test.versions {
				h.saveAs(test.file, version)
			}
			catalog := scan(t, "s", h)
			plan, found := catalog.Transcripts[0].Latest()
			got := contentOf(t, catalog, plan)
			if !found || got != test.versions[test.want] {
				t.Errorf("the default is generation %d: %q", plan.Generation, got)
			}
		})
	}
}

func TestAStubAtANewPathIsNotTheMainTranscript(t *testing.T) {
	h := newHistory(t, t.TempDir())
	t.Cleanup(h.close)
	h.saveAs("old/s.jsonl", prompt("one", 1))
	h.saveAs("new/s.jsonl", `{"type":"queue-operation","sessionId":"s","timestamp":"2026-03-01T10:00:00Z"}`+"\n")
	main, err := scan(t, "s", h).Choose("")
	must(t, err)
	if main.Path != filepath.Join(h.dir, "old/s.jsonl") {
		t.Error("the main transcript is", main.Path)
	}
}

// clone returns a history with a copy of h's spool, which captures the same path.
func (h *history) clone(t *testing.T) *history {
	other := newHistory(t, t.TempDir())
	t.Cleanup(other.close)
	writer := other.capturer.Writer
	must(t, writer.Ring.Close())
	must(t, os.RemoveAll(string(writer.Spool)))
	must(t, os.CopyFS(string(writer.Spool), os.DirFS(string(h.capturer.Writer.Spool))))
	var err error
	writer.Ring, err = writer.Spool.OpenRing(ringOptions)
	must(t, err)
	return other
}

func TestEachBranchOfACloneIsAGeneration(t *testing.T) {
	shared := prompt("one", 1) + prompt("two", 2)
	long := shared + prompt("three", 3) + prompt("four", 4)
	short := shared + prompt("other", 5)
	inFlight := shared + `{"type":"assistant","timestamp":"2026-03-01T09:06:00Z","message":{"content":[{"type":"tool_use","id":"t"}]}}` + "\n"
	rewritten := prompt("one", 1) + prompt("edited", 7)
	for _, test := range []struct {
		name          string
		first, second string
		want          []string
	}{
		{"the newer is shorter", long, short, []string{long, short}},
		{"the newer is captured first", short, long, []string{long, short}},
		{"of one length", shared + prompt("a", 3), shared + prompt("b", 3), []string{shared + prompt("a", 3), shared + prompt("b", 3)}},
		{"the newer ends in a call", long, inFlight, []string{long, inFlight}},
		{"one is only behind", long, shared + prompt("three", 3), []string{long}},
		{"one is behind by half a line", long, long[:len(long)-9], []string{long}},
		{"one is rewritten before the other goes on", rewritten, short, []string{rewritten, short}},
		{"both are rewritten", rewritten, prompt("anew", 8), []string{shared, rewritten, prompt("anew", 8)}},
	} {
		t.Run(test.name, func(t *testing.T) {
			original := newHistory(t, t.TempDir())
			t.Cleanup(original.close)
			original.save([]byte(shared))
			clone := original.clone(t)
			original.save([]byte(test.first))
			must(t, os.WriteFile(original.path, []byte(test.second), 0o600))
			_, err := clone.capturer.File(capture.Request{Path: original.path, Root: original.dir})
			must(t, err)

			for _, catalog := range []*session.Catalog{scan(t, "s", original, clone), scan(t, "s", clone, original)} {
				file := catalog.Transcripts[0]
				var got []string
				for _, g := range file.Generations {
					got = append(got, contentOf(t, catalog, file.Plan(g)))
				}
				plan, _ := file.Latest()
				if !slices.Equal(got, test.want) || plan.Generation != len(got) {
					t.Errorf("the default is number %d of %q", plan.Generation, got)
				}
			}
		})
	}
}

// A capture that dies before it saves its checkpoint leaves frames that the next one does not know of.
func TestACheckpointThatFellBehindHidesNoVersion(t *testing.T) {
	h := newHistory(t, t.TempDir())
	t.Cleanup(h.close)
	h.save([]byte(prompt("one", 1)))
	checkpoints := h.capturer.Writer.Spool.CheckpointDir()
	earlier := t.TempDir()
	must(t, os.CopyFS(earlier, os.DirFS(checkpoints)))
	long := []byte(prompt("one", 1) + prompt("two", 3) + prompt("three", 4))
	h.save(long)
	must(t, os.RemoveAll(checkpoints))
	must(t, os.CopyFS(checkpoints, os.DirFS(earlier)))
	short := []byte(prompt("one", 1) + prompt("2", 2))
	h.save(short)
	got := h.generations()
	if !slices.EqualFunc(got, [][]byte{long, short}, bytes.Equal) {
		t.Errorf("got %q", got)
	}
}

// without returns a history with all of h's frames but those that have the text.
func (h *history) without(t *testing.T, text string) *history {
	other := newHistory(t, t.TempDir())
	t.Cleanup(other.close)
	reader := h.capturer.Writer.Ring.NewReader(0)
	for {
		frame, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return other
		}
		must(t, err)
		if !bytes.Contains(frame.Payload, []byte(text)) {
			_, err = other.capturer.Writer.Ring.Append(frame.Payload)
			must(t, err)
		}
	}
}

func TestALostFrameMakesNoBranchAndMixesNone(t *testing.T) {
	original := newHistory(t, t.TempDir())
	t.Cleanup(original.close)
	shared := prompt("one", 1)
	original.save([]byte(shared))
	clone := original.clone(t)
	original.save([]byte(shared + prompt("a", 2) + prompt("b", 3) + prompt("c", 4)))
	content := shared + prompt("this frame is lost", 5) + prompt("last", 6)
	must(t, os.WriteFile(original.path, []byte(content), 0o600))
	_, err := clone.capturer.File(capture.Request{Path: original.path, Root: original.dir})
	must(t, err)
	damaged := clone.without(t, "this frame is lost")

	if n := len(scan(t, "s", damaged).Transcripts[0].Generations); n != 1 {
		t.Errorf("a hole made %d generations", n)
	}
	catalog := scan(t, "s", original, damaged)
	plan, _ := catalog.Transcripts[0].Latest()
	var text bytes.Buffer
	must(t, catalog.WriteTo(&text, plan))
	if text.String() != shared+prompt("last", 6) || !errors.Is(plan.Missing, session.ErrIncomplete) {
		t.Errorf("got %q, %v", text.String(), plan.Missing)
	}
}
