package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestTheCorpusComesBackThroughASmallRing(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=4MiB")
	for _, folder := range []string{"corpus", "cases"} {
		must(t, os.CopyFS(m.path("in/"+folder), publicData(t, folder)))
	}
	m.reel("import", "in")
	if again := m.reel("import", "in"); !strings.HasPrefix(again, "Imported 0 sessions (0 B) from 0") {
		t.Errorf("a second run: %s", again)
	}
	must(t, os.RemoveAll(m.path("in")))
	m.reel("verify")
	m.reel("restore", "--all", "--to", "out")
	if files := m.checkRestored("corpus") + m.checkRestored("cases"); files < 58+18 {
		t.Errorf("only %d files", files)
	}
	checkPairs(t, m.events())
}

// checkRestored compares out/FOLDER with the public files, and returns how many they are.
func (m *machine) checkRestored(folder string) (files int) {
	originals := publicData(m.t, folder)
	must(m.t, fs.WalkDir(originals, ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.Contains(name, ".json") {
			want, _ := fs.ReadFile(originals, name)
			if got, err := os.ReadFile(m.path("out/" + folder + "/" + name)); err != nil || !bytes.Equal(got, want) {
				m.t.Errorf("%s differs: %v", name, err)
			}
			files++
		}
		return err
	}))
	return files
}

// checkPairs finds calls and results with a parser of its own.
func checkPairs(t *testing.T, events []event) {
	calls, results := map[[2]string]event{}, map[[2]string]event{}
	for _, e := range events {
		note := func(in map[[2]string]event, id string) {
			if key := [2]string{e.Detail["transcript"], id}; id != "" && in[key].Seq == 0 {
				in[key] = e
			}
		}
		for decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(e.Payload, "\ufeff"))); ; {
			var record map[string]any
			if decoder.Decode(&record) != nil {
				break
			}
			for _, block := range list(field(record, "message", "content")) {
				note(calls, text(field(block, "id")))
				note(results, text(field(block, "tool_use_id")))
			}
			id := text(field(record, "payload", "call_id"))
			if record["type"] == "response_item" && field(record, "payload", "output") != nil {
				note(results, id)
			} else if record["type"] == "response_item" {
				note(calls, id)
			}
			for _, call := range list(record["toolCalls"]) {
				note(calls, text(field(call, "id")))
			}
			for _, part := range list(record["content"]) {
				note(results, text(field(part, "functionResponse", "id")))
			}
		}
		if strings.HasSuffix(e.Detail["path"], "advisor-35-lines-apart.jsonl") && strings.Contains(e.Payload, "server_tool_use") && strings.Count(e.Payload, "\n") < 36 {
			t.Error("the advisor's call and result are not in one frame")
		}
	}
	pairs := map[string]int{}
	for key, call := range calls {
		if result, answered := results[key]; answered {
			pairs[call.Handle]++
			if result.Seq != call.Seq {
				t.Errorf("%s: %s is in frames %d and %d", call.Detail["path"], key[1], call.Seq, result.Seq)
			}
		}
	}
	if pairs["claude"] < 1000 || pairs["codex"] < 50 || pairs["gemini"] < 5 {
		t.Errorf("checked too few pairs: %v", pairs)
	}
}

func field(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

func list(value any) []any  { l, _ := value.([]any); return l }
func text(value any) string { s, _ := value.(string); return s }

func TestALineLargerThanTheRingIsOneFrame(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=1MiB")
	content := "{\"sessionId\":\"big\"}\n" + `{"text":"` + strings.Repeat("0123456789", 4_000_000) + "\"}\n{}\n"
	m.write("big.jsonl", content)
	m.reel("import", "big.jsonl")
	if m.reel("restore", "big") != content || m.reel("replay", "--raw") != content || strings.Count(m.reel("replay"), "\n") != 3 {
		t.Error("the transcript did not come back as three frames in order")
	}
	if seq := m.reel("emit", "Large", "--payload", "big.jsonl"); seq != "4\n" || m.reel("replay", "--raw", "--from", "4") != content {
		t.Errorf("a large event got %q", seq)
	}
	if left := append(m.glob("home/spool/overflow/*"), m.glob("home/store/bodies/*/*")...); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	must(t, os.Truncate(m.path("big.jsonl"), 256<<20+1))
	m.fails("256 MiB", "emit", "TooLarge", "--payload", "big.jsonl")
}

func TestACompressedRolloutIsTheSameTranscript(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	content := `{"type":"session_meta","payload":{"id":"cx"}}` + "\n" + strings.Repeat("{\"n\":1}\n", 500)
	m.write("in/rollout-cx.jsonl", content[:1000])
	m.reel("import", "in")
	must(t, os.Remove(m.path("in/rollout-cx.jsonl")))
	encoder, _ := zstd.NewWriter(nil)
	packed := string(encoder.EncodeAll([]byte(content), nil))
	m.write("in/rollout-cx.jsonl.zst", packed)
	m.reel("import", "in")
	m.write("in/rollout-cx.jsonl.zst", packed[:len(packed)-9])
	m.fails("cannot decompress", "import", "in")
	if got, notice, _ := m.try("restore", "cx"); got != content || notice != "" {
		t.Errorf("restored %d bytes, and said %s", len(got), notice)
	}
}

func TestFastavroReadsTheArchive(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	session, _ := filepath.Abs("../../example/session.jsonl")
	m.reel("import", session)
	m.hook("\xff\x00 not JSON")
	m.write("large", strings.Repeat("more than one block ", 200_000))
	m.reel("emit", "Large", "--payload", "large", "--detail", "clé=✓", "--alarm-immediate")
	m.reel("emit", "Empty")
	m.reel("flush", "--once")
	m.checkFastavroReads(m.glob("home/store/archive/*/*.avro")...)
}

// checkFastavroReads compares what another Avro library finds in the files with the whole log.
func (m *machine) checkFastavroReads(paths ...string) {
	t := m.t
	python := cmp.Or(os.Getenv("REEL_PYTHON"), "python3")
	need(t, "fastavro and zstandard in REEL_PYTHON", exec.Command(python, "-c", "import fastavro, zstandard").Run())
	output, err := exec.Command(python, append([]string{"testdata/read_archive.py"}, paths...)...).CombinedOutput()
	if err != nil {
		t.Fatal(string(output), err)
	}
	want := m.events()
	for i, e := range want {
		want[i].Exact, want[i].Payload = []byte(e.bytes()), ""
	}
	if got := decodeLines[event](t, string(output)); len(got) == 0 || !reflect.DeepEqual(got, want) {
		t.Fatalf("fastavro read %.2000s", output)
	}
}

func TestAnotherModuleUsesTheRingAcrossARestart(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	root, _ := filepath.Abs("../..")
	must(t, os.CopyFS(m.dir, os.DirFS("testdata/outside")))
	m.write("go.mod", "module example.test/outside\n\ngo 1.26\n")
	for _, arguments := range [][]string{{"work", "init", ".", root}, {"build", "-o", "outside", "."}} {
		cmd := exec.Command("go", arguments...)
		cmd.Dir = m.dir
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatal(string(output), err)
		}
	}
	for _, run := range [][]string{{"1 a\n", "a", "b", "c"}, {"2 b\n"}, {"3 c\n", "d"}, {"4 d\n"}} {
		if output, _ := exec.Command(m.path("outside"), append([]string{m.path("ring")}, run[1:]...)...).Output(); string(output) != run[0] {
			t.Fatalf("got %q, want %q", output, run[0])
		}
	}
}
