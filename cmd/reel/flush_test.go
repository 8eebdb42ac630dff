package main

import (
	"bufio"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestARunningFlusher(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("home/config.toml", "\ufeff[ring]\r\nsize = \"64KiB\"\r\n[transcripts]\r\nfolders = [\"~/followed\"]\r\n")
	flusher := m.start("flush", "--spool", "sandbox/spool")
	m.eventually("the flusher", m.statusHas(`"flusher_running":true`))
	m.fails("already running", "flush")

	m.reel("emit", "One")
	m.eventually("a sync", m.statusHas(`"synced_seq":1`))
	m.reel("flush", "--once")
	if !m.statusHas(`"archived_seq":1`)() {
		t.Fatal("--once did not wait")
	}

	content := strings.Repeat("{\"sessionId\":\"f\"}\n", 3000) + strings.Repeat("x", 100_000) + "\n"
	for _, folder := range []string{"followed/a", "followed/b", "followed/b"} {
		_ = os.Rename(m.path("followed/a"), m.path(folder))
		content += "{}\n"
		m.write(folder+"/f.jsonl", content)
		m.eventually("the followed file", func() bool { got, _, _ := m.try("restore", "f"); return got == content })
	}

	m.hook(`{"hook_event_name":"Inside"}`, "--home", "sandbox")
	m.fails("another store", "--home", "sandbox", "flush", "--once")
	m.fails("is a home", "flush", "--once", "--spool", "sandbox")
	m.write("followed/b/f.jsonl", content+"last words")
	must(t, flusher.Process.Signal(syscall.SIGTERM))
	must(t, flusher.Wait())
	if m.reel("restore", "f") != content+"last words" {
		t.Error("a change just before the stop was not captured")
	}
	must(t, os.RemoveAll(m.path("sandbox")))
	if len(m.events("--event", "Inside")) != 1 || !m.statusHas(`"spool":"`+m.path("sandbox/spool"))() {
		t.Error("the sandbox's event was not archived at the stop")
	}
	m.reel("verify")
}

func TestARingThatIsDeletedStartsANewLog(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.start("flush")
	m.eventually("the flusher", m.statusHas(`"archived_seq":0`))
	m.reel("emit", "Before")
	must(t, os.Remove(m.path("home/spool/ring")))
	m.reel("emit", "After", "--alarm-immediate")
	m.eventually("both logs", func() bool { return len(m.glob("home/store/archive/*/*.avro")) == 2 })
	if events := m.events(); len(events) != 2 || events[0].Event != "Before" || events[0].Log == events[1].Log {
		t.Fatal(events)
	}
}

func TestReplayFollows(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	follower := m.command("reel", "replay", "--follow", "--raw")
	output, err := follower.StdoutPipe()
	must(t, errors.Join(err, follower.Start()))
	lines := bufio.NewScanner(output)
	for _, word := range []string{"one", "two", "three"} {
		m.hook(word)
		m.reel("flush", "--once")
		if !lines.Scan() || lines.Text() != word {
			t.Errorf("got %q, want %q", lines.Text(), word)
		}
	}
	must(t, errors.Join(follower.Process.Signal(syscall.SIGINT), follower.Wait()))
}

func TestADeletedSandboxLosesNothingThatWasMapped(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.start("flush", "--spool", "sandbox/spool")
	m.eventually("the sandbox served", func() bool { return len(m.glob("sandbox/spool/overflow")) > 0 })
	m.reel("--home", "sandbox", "emit", "Inside")
	m.eventually("the sandbox gone", func() bool { return os.RemoveAll(m.path("sandbox")) == nil })
	m.eventually("the event", func() bool { return len(m.events()) == 1 })
	segment := m.glob("home/store/archive/*/*.avro")[0]
	m.eventually("the index", func() bool { return len(m.glob("home/store/index/*/*.idx")) > 0 && m.statusHas(`"archived_seq":1`)() })
	info, _ := os.Stat(segment)
	must(t, os.Truncate(segment, info.Size()-30))
	m.fails("frame 1: damaged", "verify")
}
