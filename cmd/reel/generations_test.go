package main

import (
	"os"
	"strings"
	"testing"
)

type sessionRow struct {
	ID        string
	Title     string
	Health    string
	SizeBytes int `json:"size_bytes"`
}

func (m *machine) sessionRows() []sessionRow {
	m.t.Helper()
	return decodeLines[sessionRow](m.t, m.reel("sessions", "--json"))
}

func joinedTurns(from, to int) string { return strings.Join(turns(from, to), "") }

func TestBothBranchesOfAClonedHomeComeOutOfTheBucket(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	original := f.machine()
	clone := f.machine()
	// Both machines have the transcript at one path.
	goOn := func(m *machine, content string) {
		original.write("p/s.jsonl", content)
		m.reel("import", original.path("p"))
		m.reel("flush", "--once")
	}
	goOn(original, joinedTurns(0, 2))
	must(t, os.CopyFS(clone.path("home"), os.DirFS(original.path("home"))))
	longer := joinedTurns(0, 6)
	newer := joinedTurns(0, 2) + joinedTurns(9, 10)
	goOn(original, longer)
	goOn(clone, newer)

	m := f.pulled()
	if m.reel("restore", resumable) != newer || m.reel("restore", resumable, "--generation", "1") != longer {
		t.Error("the generations are\n", m.reel("restore", resumable, "--list"))
	}
	if !strings.Contains(m.reel("show", resumable), "Prompt 9.") || m.sessionRows()[0].SizeBytes != len(newer) {
		t.Error("show or the listing has the older branch")
	}
}

func TestAWipedTranscriptIsNotWhatComesBack(t *testing.T) {
	t.Parallel()
	const name = "claude/projects/-work-my-shop/" + resumable + ".jsonl"
	const bookkeeping = `{"type":"queue-operation","sessionId":"` + resumable + `","timestamp":"2026-03-01T10:00:00Z"}` + "\n"
	for title, wipe := range map[string]struct{ path, content string }{
		"to nothing":    {name, ""},
		"to one line":   {name, bookkeeping},
		"at a new path": {"claude/projects/-work-other/" + resumable + ".jsonl", bookkeeping},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "REEL_RING_SIZE=1MiB")
			whole := joinedTurns(0, 10)
			m.write(name, whole)
			m.reel("import", "claude/projects")
			m.write(wipe.path, wipe.content)
			m.reel("import", "claude/projects")
			must(t, os.RemoveAll(m.path("claude")))

			if m.reel("restore", resumable) != whole || !strings.Contains(m.reel("show", resumable), "Reply 9.") {
				t.Error("restore or show lacks the conversation")
			}
			row := m.sessionRows()[0]
			if row.Health != "ok" || row.Title != "Prompt 0." {
				t.Errorf("the listing has %+v", row)
			}
			m.reel("restore", "--all", "--to", "all")
			m.reel("restore", resumable, "--to", "one")
			m.reel("restore", resumable, "--resume")
			m.reel("restore", resumable, "--resume", "--healthy")
			for _, root := range []string{"all", "one", "claude/projects"} {
				if m.read(root+strings.TrimPrefix(name, "claude/projects")) != whole {
					t.Error("the conversation is not in", root)
				}
			}
		})
	}
}
