package main

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

// uploadedHistory returns a home whose only other copies are the bucket's and the agent's.
func uploadedHistory(t *testing.T, env ...string) (*fleet, *machine, history) {
	f := newFleet(t, env...)
	m := f.machine("REEL_RING_SIZE=1MiB", noLake)
	h := m.importHistory()
	m.reel("flush", "--once")
	return f, m, h
}

func TestAFileThatWasRewrittenMakesUpForNothing(t *testing.T) {
	t.Parallel()
	for name, rewrite := range map[string]func(string) string{
		"longer": func(string) string {
			return strings.Repeat(said("session-07", "/w", noise(200, 400), hoursAgo(2)), 9)
		},
		"just as long": func(old string) string { return strings.ReplaceAll(old, noise(21, 400), noise(200, 400)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, m, h := uploadedHistory(t)
			m.zeroPage(2)
			m.writeOld("claude/projects/-w/session-07.jsonl", rewrite(h["session-07"]))
			m.fails("has lost 90 frames", "doctor", "--deep", "--fix")
			m.reel("pull", "-i", f.key)
			if m.reel("restore", "session-07", "--generation", "1") != h["session-07"] {
				t.Error("the first generation is not back")
			}
			m.wantGreen()
		})
	}
}

func TestAFileThatGrewMakesUpForItsOwnFramesOnly(t *testing.T) {
	t.Parallel()
	for _, hooked := range []bool{false, true} {
		m := newMachine(t, "REEL_RING_SIZE=1MiB", noLake)
		turn := said("s", "/w", "hello", hoursAgo(2))
		m.writeOld("claude/projects/-w/s.jsonl", turn)
		if hooked {
			m.hookEvent("s", "UserPromptSubmit", `"prompt":"hello"`)
		}
		m.reel("import", "claude")
		must(t, os.Remove(m.segment()))
		m.writeOld("claude/projects/-w/s.jsonl", strings.Repeat(turn, 5))
		if hooked {
			m.fails("has lost 2 frames", "doctor", "--deep", "--fix")
		} else {
			m.reel("doctor", "--deep", "--fix")
		}
	}
}

func TestPullReplacesWhatWasRecaptured(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	m := f.machine("REEL_RING_SIZE=1MiB", noLake)
	m.importHistory()
	m.reel("flush", "--once")
	m.zeroPage(2)
	m.reel("flush", "--once")
	before := m.eventNames()
	m.reel("pull", "-i", f.key)
	if !strings.Contains(before, "Recaptured") || strings.Contains(m.eventNames(), "Recaptured") {
		t.Error("the events are", m.eventNames())
	}
	m.wantGreen()
}

func TestADamagedRowOfTheLakeMendsNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=1MiB")
	h := m.importHistory()
	m.reel("flush", "--once")
	m.zeroPage(2)
	patch(t, m.path("home/store/lake/catalog.sqlite"), func(content []byte) {
		copy(content, bytes.ReplaceAll(content, []byte(noise(21, 20)), []byte(noise(200, 20))))
	})
	m.reel("lake", "rebuild")
	m.remove("claude")
	m.wantHistory(h)
}

func TestTheLakeMendsALossThatWasAccepted(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=1MiB")
	h := m.importHistory()
	m.reel("flush", "--once")
	m.remove("claude")
	m.zeroPage(2)
	must(t, os.Rename(m.path("home/store/lake"), m.path("lake")))
	m.reel("doctor", "--accept-loss")
	m.remove("home/store/lake")
	must(t, os.Rename(m.path("lake"), m.path("home/store/lake")))
	m.reel("lake", "rebuild")
	m.wantHistory(h)
}

func TestALogWithNoRingAndNoIndexKnowsItsEnd(t *testing.T) {
	t.Parallel()
	for name, harm := range harms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, m, h := uploadedHistory(t, noLake)
			m.remove("claude")
			m.remove("home/spool")
			for _, home := range []*machine{m, f.pulled()} {
				harm(home)
				home.remove("home/store/index")
				home.fails("", "verify")
				home.reel("pull", "-i", f.key)
				home.reel("flush", "--once")
				home.wantHistory(h)
			}
		})
	}
}

func TestPullMendsWithoutTheLedger(t *testing.T) {
	t.Parallel()
	for _, harm := range []string{"a page", "a missing file"} {
		t.Run(harm, func(t *testing.T) {
			t.Parallel()
			f, m, h := uploadedHistory(t, noLake)
			m.remove("claude")
			m.remove("home/store/uploads")
			harms[harm](m)
			m.fails(`run "reel pull --identity KEY"`, "doctor", "--deep", "--fix")
			m.reel("pull", "-i", f.key)
			m.reel("flush", "--once")
			m.wantHistory(h)
			f.pulled().wantHistory(h)
		})
	}
}

func TestSetAsideSegmentsMayBeDeleted(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=1MiB", noLake)
	m.importHistory()
	m.remove("claude")
	m.zeroPage(2)
	m.reel("flush", "--once")
	m.remove("home/store/damaged")
	m.fails("30 sessions, such as", "status")
	m.fails("damaged", "verify")
}

func TestPullMakesUpForADeletedStore(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	m := f.machine("REEL_RING_SIZE=1MiB")
	h := m.importHistory()
	m.reel("flush", "--once")
	m.remove("claude")
	m.remove("home/store")
	m.fails(`run "reel pull --identity KEY"`, "status")
	m.reel("pull", "-i", f.key)
	m.reel("flush", "--once")
	m.wantHistory(h)
}
