package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func (m *machine) read(name string) string {
	m.t.Helper()
	text, err := os.ReadFile(m.path(name))
	must(m.t, err)
	return string(text)
}

// writeOld writes a file that nothing has touched for an hour.
func (m *machine) writeOld(name, content string) {
	m.write(name, content)
	must(m.t, os.Chtimes(m.path(name), time.Time{}, time.Now().Add(-time.Hour)))
}

func publicCase(t *testing.T, name string) string {
	text, err := fs.ReadFile(publicData(t, "cases"), name+".jsonl")
	must(t, err)
	return string(text)
}

type checked struct {
	Path   string
	OK     bool
	Faults []struct {
		Line           int
		Kind, Severity string
	}
}

func TestThePublicCases(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, fault   string
		lines, intact int // after the repair, and of those as they were
		has, lacks    string
	}{
		{name: "healthy-advisor"}, {name: "healthy-bom-crlf"}, {name: "healthy-call-in-flight"}, {name: "healthy-parallel"}, {name: "thinking-before"}, {name: "thinking-after"},
		{"torn-tail", "9: error: unfinished last line", 8, 8, "", ""},
		{"torn-character", "9: error: unfinished last line", 8, 8, "", ""},
		{"glued-after-stub", "5: error: damaged line", 8, 8, "", "progress"},
		{"glued-records", "4: error: two records", 8, 8, "", ""},
		{"nul-run", "5: error: NUL bytes", 8, 8, "", "\x00"},
		{"lone-surrogate", "3: warning: half a surrogate pair", 8, 7, `cut here \ufffd`, ""},
		{"advisor-rows-between", "6: error: server call and result are apart", 12, 8, "Also update the changelog.", "thinking"},
		{"advisor-35-lines-apart", "6: error: server call and result are apart", 45, 42, "advisor_tool_result", ""},
		{"orphan-result", "5: warning: a result with no call", 8, 7, "", "toolu_gone"},
		{"unanswered-call", "6: warning: a call with no result", 11, 9, `"is_error":true`, ""},
		{"unsigned-thinking", "6: error: thinking with no signature", 10, 9, "Thought about it.", "signature"},
		{"missing-parent", "5: warning: parent 00000000-0000-4000-8000-000000000000 is missing, which leaves 4 messages", 8, 7, "", "8000-0000"},
	} {
		m, original := newMachine(t, "REEL_RING_SIZE=1MiB"), publicCase(t, test.name)
		m.writeOld("s.jsonl", original)
		if test.fault == "" {
			m.reel("check", "s.jsonl")
			m.reel("repair", "s.jsonl")
			if m.read("s.jsonl") != original || len(m.glob("s.jsonl*")) != 1 {
				t.Errorf("%s was changed", test.name)
			}
			continue
		}
		faults, _, status := m.try("check", "s.jsonl")
		if !strings.Contains(faults, "s.jsonl:"+test.fault) || (status == 1) != strings.Contains(test.fault, ": error: ") {
			t.Errorf("%s gives status %d: %s", test.name, status, faults)
		}
		m.reel("repair", "--dry-run", "s.jsonl")
		if m.read("s.jsonl") != original {
			t.Errorf("%s: a dry run wrote", test.name)
		}
		said := m.reel("repair", "s.jsonl")
		if left := m.reel("check", "s.jsonl"); left != "" {
			t.Errorf("%s still has %s", test.name, left)
		}
		mended, lines, intact := m.read("s.jsonl"), 0, 0
		for line := range strings.Lines(mended) {
			lines++
			if json.Valid([]byte(line)) && strings.Contains(original, strings.TrimSpace(line)) {
				intact++
			}
		}
		if lines != test.lines || intact != test.intact || !strings.Contains(mended, test.has) || test.lacks != "" && strings.Contains(mended, test.lacks) {
			t.Errorf("%s has %d lines, %d intact, after: %s", test.name, lines, intact, said)
		}
		m.reel("repair", "s.jsonl", "-o", "again.jsonl")
		if m.read("again.jsonl") != mended || m.read("s.jsonl.bak") != original {
			t.Errorf("%s: a second repair changes it, or the backup differs", test.name)
		}
		session := decodeLines[struct{ ID string }](t, m.reel("sessions", "--json"))[0].ID
		if m.reel("restore", session, "--generation", "1") != original || m.reel("restore", session) != mended {
			t.Errorf("%s: the record lacks the original or the repair", test.name)
		}
	}
}

func TestCheckFlagsTwoFilesOfTheCorpus(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	must(t, os.CopyFS(m.path("in"), publicData(t, "corpus")))
	for range 2 { // without a record, and with one
		stdout, _, status := m.try("check", "--json", "in")
		var failed []string
		results := decodeLines[checked](t, stdout)
		for _, result := range results {
			if !result.OK {
				failed = append(failed, strings.TrimPrefix(result.Path, "in/claude/entire/"))
			}
		}
		if want := []string{"cli-37995ebed6e42.jsonl", "cli-bd7375936c5c0.jsonl"}; status != 1 || len(results) != 56 || !slices.Equal(failed, want) {
			t.Fatalf("status %d; of %d files, errors in %v", status, len(results), failed)
		}
		m.reel("import", "in")
	}
	for _, name := range []string{"cli-1755e38d324c0", "cli-37995ebed6e42", "cli-bd7375936c5c0"} {
		m.reel("repair", "in/claude/entire/"+name+".jsonl")
	}
	m.reel("check", "in")
}

func TestRecordedThinkingComesBack(t *testing.T) {
	t.Parallel()
	m, before := newMachine(t), publicCase(t, "thinking-before")
	m.write("s.jsonl", before)
	m.reel("import", "s.jsonl")
	for _, name := range []string{"s.jsonl", "copy.jsonl"} {
		m.writeOld(name, publicCase(t, "thinking-after"))
		m.reel("import", name) // the change is recorded too
		m.fails(":6: error: thinking differs from the recorded copy", "check", name)
		m.reel("repair", name)
		if m.read(name) != before {
			t.Errorf("%s is %s", name, m.read(name))
		}
	}
}

const resumable = "0e5a0000-0000-4000-8000-000000000001"

// turns returns the lines of a Claude Code session: for each turn a prompt, a call, its result and a reply.
func turns(from, to int) (lines []string) {
	for n := from; n < to; n++ {
		for i, rest := range []string{
			`"type":"user","message":{"content":"Prompt %d."}`,
			`"type":"assistant","message":{"id":"m%[1]d","content":[{"type":"tool_use","id":"t%[1]d","name":"Bash","input":{"command":"make %[1]d"}}]}`,
			`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t%[1]d","content":"Output %[1]d."}]}`,
			`"type":"assistant","message":{"id":"r%[1]d","content":[{"type":"text","text":"Reply %[1]d."}]}`,
		} {
			lines = append(lines, fmt.Sprintf(`{"parentUuid":"u%d","uuid":"u%d","sessionId":%q,"cwd":"/work/my shop","timestamp":"2026-03-01T09:%02d:%02dZ",%s}`+"\n",
				4*n+i-1, 4*n+i, resumable, n, i, fmt.Sprintf(rest, n)))
		}
	}
	return lines
}

func TestRepairLeavesAFileThatIsBeingWritten(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.writeOld("s.jsonl", strings.Join(turns(0, 1), "")+`{"torn`)
	writer, err := os.OpenFile(m.path("s.jsonl"), os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	m.fails("still being written", "repair", "s.jsonl")
	m.reel("repair", "s.jsonl", "-o", "copy.jsonl")
	must(t, writer.Close())

	// A writer that opens the file only for each line shows by its time.
	stop, stopped := make(chan bool), make(chan bool)
	touch := func() { _ = os.Chtimes(m.path("s.jsonl"), time.Time{}, time.Now()) }
	touch()
	go func() {
		for running := true; running; touch() {
			select {
			case <-stop:
				running = false
			case <-time.After(20 * time.Millisecond):
			}
		}
		close(stopped)
	}()
	m.fails("still being written", "repair", "s.jsonl")
	close(stop)
	<-stopped
	if len(m.glob("s.jsonl*")) != 1 {
		t.Error(m.glob("*"))
	}
}

func TestResumeOnAnotherMachine(t *testing.T) {
	t.Parallel()
	m, whole := newMachine(t), strings.Join(turns(0, 2), "")
	files := map[string]string{
		resumable + ".jsonl": whole, resumable + "/subagents/agent-1.jsonl": turns(5, 6)[0], resumable + "/subagents/agent-1.meta.json": "{}",
		resumable + "/tool-results/t0.txt": "Long output.", "agent-old.jsonl": turns(6, 7)[0],
	}
	for name, content := range files {
		m.write("old/projects/-work-my-shop/"+name, content)
	}
	m.reel("import", "old")
	must(t, os.RemoveAll(m.path("old")))
	m.write("it's é/keep", "")
	project := strings.Map(func(r rune) rune {
		if r < 128 && (r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z') {
			return r
		}
		return '-'
	}, m.path("it's é"))
	for folder, test := range map[string]struct {
		flags []string
		cd    string
	}{"-work-my-shop": {nil, "'/work/my shop'"}, project: {[]string{"--cwd", "it's é"}, "'" + m.dir + `/it'\''s é'`}} {
		for range 2 {
			if got := m.reel(append([]string{"restore", "0e5a", "--resume"}, test.flags...)...); got != "cd "+test.cd+" && claude --resume "+resumable+"\n" {
				t.Error(got)
			}
		}
		for name, content := range files {
			if m.read("claude/projects/"+folder+"/"+name) != content {
				t.Error(name, "differs")
			}
		}
	}
}

func TestResumeOffersTheRepairAndTheLastHealthyPoint(t *testing.T) {
	t.Parallel()
	m, lines, path := newMachine(t), turns(0, 4), "claude/projects/-work-my-shop/"+resumable+".jsonl"
	m.write("s.jsonl", strings.Join(lines[:4], ""))
	m.reel("import", "s.jsonl")
	broken := strings.Join(lines[:10], "") + strings.Replace(lines[11], "09:02:03", "09:02:30", 1)
	m.write("s.jsonl", strings.Replace(broken, "Prompt 0", "Prompt zero", 1))
	m.write(resumable+"/subagents/agent-1.jsonl", `{"torn`+lines[0])
	m.reel("import", ".")
	_, advice, status := m.try("restore", "0e5a", "--resume")
	_, offer, _ := strings.Cut(advice, "  reel restore ")
	if status != 1 || !strings.Contains(advice, "reel repair "+m.path(path)) || !strings.Contains(advice, "agent-1.jsonl:1: error") || !strings.Contains(advice, ":11: error: parent u10 is missing") {
		t.Fatal(status, advice)
	}
	m.write(strings.TrimSuffix(path, ".jsonl")+"/subagents/agent-1.jsonl", lines[0])
	m.fails("--replace", "restore", "0e5a", "--resume", "--healthy")
	m.reel(append([]string{"restore"}, strings.Fields(offer)...)...)
	if got := m.read(path); got != m.read("s.jsonl")[:len(strings.Join(lines[:9], ""))+3] || m.read(path+".bak") != m.read("s.jsonl") {
		t.Error(got)
	}
}
