package main

import (
	"bufio"
	"errors"
	"fmt"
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

func TestARestoredSpoolForksAndRepeatsNoOverflow(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=64KiB")
	m.reel("emit", "Shared")
	m.hook(`{"hook_event_name":"Large","pad":"` + strings.Repeat("x", 100_000) + `"}`)
	must(t, os.CopyFS(m.path("backup"), os.DirFS(m.path("home/spool"))))
	m.reel("flush", "--once")
	must(t, errors.Join(os.RemoveAll(m.path("home/spool")), os.Rename(m.path("backup"), m.path("home/spool"))))
	m.reel("emit", "Other")
	for range 2 {
		m.reel("flush", "--once")
		var got []string
		for _, e := range m.events() {
			got = append(got, fmt.Sprint(e.Seq, e.Event))
		}
		if fmt.Sprint(got) != "[1Shared 2Large 2Other]" || !strings.Contains(m.reel("status"), "forked") {
			t.Fatal(got)
		}
	}
	m.reel("verify")
}

func TestDamageIsNamedAndTheNextImportMendsIt(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	content := "{\"sessionId\":\"s\"}\n{\"n\":\"second\"}\n{\"n\":\"third\"}\n"
	m.write("s.jsonl", content)
	m.hook(`{"session_id":"s","hook_event_name":"Stop","transcript_path":"s.jsonl"}`)
	flip(t, m.path("home/spool/ring"), "second")
	m.fails("frame 3 is damaged", "verify")
	m.reel("flush", "--once")
	m.fails("lost 1 frame", "status")
	m.fails("{\"sessionId\":\"s\"}\n{\"n\":\"third\"}\n", "restore", "s")
	if lost := m.events("--scope", "reel"); len(lost) != 1 || lost[0].Seq != 3 || !strings.Contains(lost[0].Payload, "recond") {
		t.Fatal(lost)
	}
	m.reel("import", "s.jsonl")
	m.reel("doctor", "--accept-loss")
	if got, notice, _ := m.try("restore", "s"); got != content || notice != "" {
		t.Fatal(got, notice)
	}

	segment := m.glob("home/store/archive/*/*.avro")[0]
	file, err := os.OpenFile(segment, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	fmt.Fprint(file, "\x02\x80\x01half a block")
	file.Close()
	m.reel("verify")
	m.reel("emit", "Next")
	m.reel("flush", "--once")
	m.reel("verify")
	if len(m.glob("home/store/archive/*/*.avro")) != 2 || len(m.events()) != 8 {
		t.Fatal("the torn segment was not sealed")
	}
	flip(t, segment, "\x28\xb5\x2f\xfd")
	m.fails(segment+": frames 1 to 4: damaged", "verify")
	if again := m.reel("import", "s.jsonl"); !strings.HasPrefix(again, "Imported 0 frames") {
		t.Errorf("the second copy is whole, and yet: %s", again)
	}
}

func TestWhatTheStoreHasLostIsImportedAgain(t *testing.T) {
	t.Parallel()
	const content = "{\"sessionId\":\"s\"}\n"
	for _, lose := range []func(m *machine, segment string){
		func(m *machine, segment string) {
			flip(t, segment, "\x28\xb5\x2f\xfd")
			m.fails("reel doctor --fix", "verify")
		},
		func(m *machine, segment string) { must(t, os.Remove(segment)); m.fails("lost 1 frame", "status") },
		func(m *machine, _ string) {
			m.remove("home/store")
			m.cure("the store that had the first 1 frame")
		},
	} {
		m := newMachine(t)
		m.write("s.jsonl", content)
		m.reel("import", "s.jsonl")
		lose(m, m.glob("home/store/archive/*/*.avro")[0])
		m.reel("import", "s.jsonl")
		if m.reel("restore", "s") != content {
			t.Error("the transcript is not back")
		}
		m.wantGreen()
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

func TestGoldenHomeV1(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	must(t, os.CopyFS(m.path("home"), os.DirFS("testdata/home-v1")))
	m.reel("verify")
	want, _ := os.ReadFile("../../example/session.jsonl")
	m.reel("flush", "--once")
	var got []string
	for _, e := range m.events() {
		got = append(got, fmt.Sprint(e.Seq, e.Event))
	}
	if fmt.Sprint(got) != "[1Transcript 2Transcript 3Transcript 4Hot 5Overflowed]" || m.reel("restore", "0e5a") != string(want) {
		t.Fatal(got)
	}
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

func TestAnotherCursorThatFillsTheRingIsNamed(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=64KiB")
	m.write("home/spool/ring.other.cursor", "")
	for range 4 {
		m.hook(strings.Repeat("x", 20_000))
	}
	m.fails(`cursor "other" is 3 frames behind`, "flush", "--once")
}
