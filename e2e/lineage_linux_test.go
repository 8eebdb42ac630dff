package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Codex's fork names a byte offset in its parent's file.
func TestRepairOfParent(t *testing.T) {
	forEach(t, func(m *machine, a codex) {
		parent := m.say("", "prompt-one")
		path := m.pathOf(parent)
		appendTo(m, path, `{"timestamp":"2026-03-01T09:30:00.000Z","type":"event_msg","payload":{"ty`+"\n")
		m.say(parent, "prompt-two")
		fork := a.fork(m, parent, "prompt-three")
		m.reel("flush", "--once")

		m.reel("repair", path)
		if report := m.reel("check", "--json", path); strings.Contains(report, "-line") {
			m.Error("the repair left the torn line:", report)
		}
		// The fork goes first: a parent that has grown again would hide an offset past its end.
		m.expectResume(fork, "prompt-four", "prompt-one", "reply-one", "prompt-two", "reply-two", "prompt-three", "reply-three")
		m.expectResume(parent, "prompt-elsewhere", "prompt-one", "reply-one", "prompt-two", "reply-two")
		history := []string{"prompt-one", "reply-one", "prompt-two", "reply-two", "prompt-three", "reply-three", "prompt-four", "reply-four"}
		m.expectMarks("thread/turns/list", a.displayed(m, fork), history)

		m.loseAgent()
		m.restore(fork)
		m.expectResume(fork, "prompt-next", history...)
		m.audit()
		m.expectShown(fork, "prompt-one", "prompt-two", "prompt-three", "prompt-four", "prompt-next")
	})
}

// Codex keeps an index of the turns, which outlives a change to the file.
func TestReplaceWithEarlier(t *testing.T) {
	forEach(t, func(m *machine, a codex) {
		session := m.say("", "prompt-one")
		m.reel("flush", "--once")
		between := time.Now().Format(time.RFC3339Nano)
		m.say(session, "prompt-regretted")
		m.reel("flush", "--once")
		m.noteWritten()
		m.expectMarks("thread/turns/list", a.displayed(m, session), []string{"prompt-one", "reply-one", "prompt-regretted", "reply-regretted"})

		// Reel cannot mend the index, so it must refuse until Codex has dropped the thread.
		before := m.transcripts()
		restore := []string{"reel", "restore", session, "--resume", "--replace", "--at", between}
		refusal, err := m.command(restore...).CombinedOutput()
		if err == nil || !strings.Contains(string(refusal), "codex delete "+session) {
			m.Fatalf("restore did not refuse with a way forward: %v\n%s", err, refusal)
		}
		if !maps.Equal(m.transcripts(), before) {
			m.Error("restore refused, but changed a file")
		}
		m.run("codex", "delete", "--force", session)
		m.run(restore...)

		m.expectResume(session, "prompt-two", "prompt-one", "reply-one")
		history := []string{"prompt-one", "reply-one", "prompt-two", "reply-two"}
		m.expectMarks("thread/turns/list", a.displayed(m, session), history)

		m.loseAgent()
		m.restore(session)
		m.expectResume(session, "prompt-next", history...)
		m.audit()
	})
}

// Codex's databases name the file of each thread, and may outlive it.
func TestRestoreBesideIndex(t *testing.T) {
	forEach(t, func(m *machine, a codex) {
		session := m.say("", "prompt-one")
		m.say(session, "prompt-regretted")
		a.revert(m, session, "prompt-two")
		m.reel("flush", "--once")
		m.noteWritten()
		m.must(os.RemoveAll(filepath.Join(m.agentDir(), a.sessionsFolder())))

		m.reel("restore", session, "--resume")
		history := []string{"prompt-one", "reply-one", "prompt-two", "reply-two"}
		m.expectMarks("thread/turns/list", a.displayed(m, session), history)
		m.expectResume(session, "prompt-next", history...)
		m.audit()
	})
}

func appendTo(m *machine, path, text string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	m.must(err)
	defer file.Close()
	_, err = file.WriteString(text)
	m.must(err)
}
