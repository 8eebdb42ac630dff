package transcript

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// countTypes writes the text in small runs, and describes each count.
func countTypes(d Dialect, path, text string) (described []string) {
	counter := NewTypeCounter(d, path)
	for run := range slices.Chunk([]byte(text), max(7, len(text)/50)) {
		_, _ = counter.Write(run)
	}
	for _, c := range counter.Counts() {
		described = append(described, fmt.Sprintf("%s %s %s %d", c.Agent, c.Version, c.Type, c.Records))
	}
	return described
}

func TestUnknownTypesAreCounted(t *testing.T) {
	for name, test := range map[string]struct {
		dialect Dialect
		path    string
		lines   []string
		want    []string
	}{
		"subtypes, and the version before or else after": {Claude, "s.jsonl", []string{
			byteOrderMark + `{"type":"mood","version":"7"}`,
			`{"type":"user","uuid":"1","version":"2.1.1"}`,
			`{"type":"mood"}`,
			`{"type":"system","subtype":"turn_duration"}`,
			`{"type":"system","subtype":"nap","uuid":"2","version":"2.1.2"}`,
			`{"type":"attachment","attachment":{"type":"photo"}}`,
			`{"type":"progress","data":{"type":"tick"}}`,
			`{"kind":"user"}`,
		}, []string{
			"claude 2.1.1 mood 2", "claude 2.1.2 system/nap 1", "claude 2.1.2 attachment/photo 1", "claude 2.1.2 progress/tick 1",
			"claude 2.1.2 (no type) 1",
		}},
		"damage is no type": {Claude, "s.jsonl", []string{`{"type":"assis`, "\x00\x00", ``, `[1]`, `{"type":"mood"}{"type":"mood"}`},
			[]string{"claude  mood 2"}},
		"payloads and items": {Codex, "r.jsonl", []string{
			`{"type":"session_meta","payload":{"cli_version":"0.200.0"}}`,
			`{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage"}}}`,
			`{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"Dance"}}}`,
			`{"type":"response_item","payload":{"type":"song"}}`,
			`{"type":"weather","payload":{"type":"rain"}}`,
		}, []string{"codex 0.200.0 event_msg/item_completed/Dance 1", "codex 0.200.0 response_item/song 1", "codex 0.200.0 weather 1"}},
		"changes": {Gemini, "s.jsonl", []string{`{"sessionId":"s","projectHash":"p"}`, `{"$set":{}}`, `{"$move":{}}`, `{"id":"1","type":"hint"}`},
			[]string{"gemini  $move 1", "gemini  hint 1"}},
		"a document": {Gemini, "s.json", []string{`{"sessionId":"s",`, `"messages":[{"type":"user"},`, `{"type":"hint"}],`, `"summary":"Hi"}`},
			[]string{"gemini  hint 1"}},
		"no dialect": {Unknown, "s.jsonl", []string{`{"type":"mode"}`, `{"type":"turn.v2"}`}, []string{"unknown  turn.v2 1"}},
	} {
		if got := countTypes(test.dialect, test.path, strings.Join(test.lines, "\n")); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestTypeCountsAreBounded(t *testing.T) {
	var text strings.Builder
	for i := range maxTypeCounts + 100 {
		fmt.Fprintf(&text, `{"type":"%d%s"}`+"\n", i, strings.Repeat("é", 200))
	}
	got := countTypes(Claude, "s.jsonl", text.String())
	if len(got) != maxTypeCounts+1 || got[maxTypeCounts] != "claude  (other) 100" || len(got[0]) > 2*maxTypeBytes {
		t.Errorf("%d counts, from %q to %q", len(got), got[0], got[len(got)-1])
	}
}

func TestEveryTypeInTheCorpusIsKnown(t *testing.T) {
	corpus := os.DirFS(filepath.Join(cmp.Or(os.Getenv("REEL_TESTDATA"), "../../../shared"), "corpus"))
	files := 0
	_ = fs.WalkDir(corpus, ".", func(path string, _ fs.DirEntry, _ error) error { // with no corpus, there are no files
		if !strings.HasSuffix(path, ".jsonl") {
			return nil
		}
		files++
		text, err := fs.ReadFile(corpus, path)
		d, _ := Detect(text)
		if unknown := countTypes(d, path, string(text)); err != nil || len(unknown) > 0 {
			t.Errorf("%s: %q, %v", path, unknown, err)
		}
		return nil
	})
	if files == 0 && os.Getenv("CI") == "true" {
		t.Fatal("needs the public transcripts in REEL_TESTDATA")
	} else if files == 0 {
		t.Skip("needs the public transcripts in REEL_TESTDATA")
	}
}
