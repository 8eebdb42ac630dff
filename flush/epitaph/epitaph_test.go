package epitaph_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/epitaph"
	"github.com/reel/reel/flush/flushtest"
)

func compaction(second uint64, trigger, summary string) codec.Event {
	quote := func(text string) []byte { b, _ := json.Marshal(text); return b }
	return codec.Event{
		Time: time.Now(), Scope: codec.ScopeTranscript, Name: "Transcript", CorrelationID: "0e5a", Handle: "claude", Detail: map[string]string{"path": "/p/0e5a.jsonl"},
		Payload: fmt.Appendf(nil, `{"subtype":"compact_boundary","compactMetadata":{"trigger":%s,"preTokens":9000,"postTokens":80}}
{"uuid":"u%d","timestamp":%q,"isCompactSummary":true,"message":{"content":%s}}
`, quote(trigger), second, time.Unix(int64(second), 0).UTC().Format(time.RFC3339), quote(summary)),
	}
}

func write(sink epitaph.Sink, events ...codec.Event) []epitaph.File {
	var frames []flush.Frame
	for i, e := range events {
		payload, err := new(codec.Encoder).Encode(&e)
		frames = append(frames, flush.Frame{Seq: uint64(i + 1), Payload: payload})
		if err != nil {
			panic(err)
		}
	}
	if err := sink.Write(context.Background(), frames); err != nil {
		panic(err)
	}
	files, err := epitaph.List(sink.Dir)
	if err != nil {
		panic(err)
	}
	return files
}

func TestConformance(t *testing.T) {
	flushtest.Run(t, func(t *testing.T) flushtest.Subject {
		sink := epitaph.Sink{Dir: t.TempDir()}
		return flushtest.Subject{
			Open: func() flush.Sink { return sink },
			Kept: func(seq uint64) codec.Event { return compaction(seq, "auto", "So far.") },
			Stored: func() (events []codec.Event) {
				for _, file := range write(sink) {
					events = append(events, codec.Event{Seq: uint64(file.Time.Unix())})
				}
				return events
			},
		}
	})
}

func TestVersion1(t *testing.T) {
	written := write(epitaph.Sink{Dir: t.TempDir(), Source: epitaph.Source{Spool: "/home/spool"}}, compaction(1772357400, "auto", "The lock order\nis `a`, then `b`."))[0]
	got, _ := os.ReadFile(written.Path)
	if want, _ := os.ReadFile(filepath.Join("testdata", filepath.Base(written.Path))); string(got) != string(want) {
		t.Fatalf("%s is\n%s", written.Path, got)
	}
	golden, err := epitaph.List("testdata")
	want := epitaph.Epitaph{
		ID: written.ID, Session: "0e5a", Agent: "claude", Time: time.Unix(1772357400, 0).UTC(), Trigger: "auto", TokensBefore: 9000, TokensAfter: 80,
		Transcript: "/p/0e5a.jsonl", Spool: "/home/spool",
	}
	if err != nil || len(golden) != 1 || !reflect.DeepEqual(golden[0].Epitaph, want) {
		t.Errorf("the golden file reads as %+v, %v", golden, err)
	}
}

func TestRecordedTextStaysText(t *testing.T) {
	const hostile = "../x\"\nspool: \"forged\"\n---\n```\n![](http://a/b)<img>\x1b]0;title\a\u009b\u202e"
	e := compaction(1, hostile, hostile)
	e.CorrelationID, e.Handle, e.Detail["path"] = hostile, hostile, hostile
	dir := t.TempDir()
	file := write(epitaph.Sink{Dir: dir, Source: epitaph.Source{Spool: "real"}}, e)[0]
	page, _ := os.ReadFile(file.Path)
	header, body, _ := strings.Cut(string(page), "\n---\n")
	if file.Path != filepath.Join(dir, file.ID+".md") || file.Spool != "real" || file.Session != hostile || file.Trigger != hostile {
		t.Errorf("%+v", file)
	}
	if strings.ContainsAny(string(page), "\x1b\a\u009b\u202e") || strings.ContainsAny(header, "<[`") || !strings.HasSuffix(body, "\n````\n") {
		t.Errorf("%s", page)
	}
}

func TestWhatIsAnEpitaph(t *testing.T) {
	first, fork, quoted, codex := compaction(1, "auto", "A"), compaction(1, "auto", "A"), compaction(2, "auto", "B"), compaction(3, "", "")
	fork.Payload = bytes.Replace(fork.Payload, []byte("1970"), []byte("1971"), 1)
	fork.CorrelationID, quoted.Name = "fork", "Sidecar"
	codex.Payload = []byte(`{"type":"compacted","payload":{"message":""}}` + "\n" + `{"type":"compacted","payload":{"message":"C"}}`)
	files := write(epitaph.Sink{Dir: t.TempDir()}, first, fork, quoted, codex, first)
	if len(files) != 2 || files[1].Session != "0e5a" || !files[0].Time.IsZero() {
		t.Errorf("%+v", files)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.md"), []byte("---\nformat: reel-epitaph-2\nid: \"a\"\n---\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if files, err := epitaph.List(dir); len(files) > 0 || err == nil || !strings.Contains(err.Error(), "upgrade Reel") {
		t.Error(files, err)
	}
}

func ExampleSink() {
	dir, _ := os.MkdirTemp("", "epitaphs")
	defer os.RemoveAll(dir)
	frame, _ := new(codec.Encoder).Encode(&codec.Event{
		Time: time.Now(), Scope: codec.ScopeTranscript, CorrelationID: "0e5a",
		Payload: []byte(`{"uuid":"u","isCompactSummary":true,"message":{"content":"So far."}}`),
	})
	_ = epitaph.Sink{Dir: dir}.Write(context.Background(), []flush.Frame{{Seq: 1, Payload: frame}, {Seq: 2, Payload: frame}})
	files, _ := epitaph.List(dir)
	fmt.Println(len(files), files[0].Session)
	// Output: 1 0e5a
}
