package transcript_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/reel/reel/codec/transcript"
)

const (
	text     = `{"type":"user","message":{"content":"hi"}}` + "\n"
	progress = `{"type":"progress"}` + "\n"
	boundary = `{"type":"system","subtype":"compact_boundary"}` + "\n"
	summary  = `{"type":"user","isCompactSummary":true}` + "\n"
)

func call(id string) string {
	return `{"parentUuid":null,"type":"assistant","message":{"content":[{"type":"tool_use","id":"` + id + `"}]}}` + "\n"
}

func result(id string) string {
	return `{"type":"user","message":{"content":[{"tool_use_id":"` + id + `","type":"tool_result"}]}}` + "\n"
}

func cut(t testing.TB, input io.Reader) (frames []transcript.Frame) {
	t.Helper()
	for cutter := transcript.NewCutter(input); ; {
		f, err := cutter.Next()
		if errors.Is(err, io.EOF) {
			return frames
		} else if err != nil {
			t.Fatal(err)
		}
		f.Bytes = bytes.Clone(f.Bytes)
		frames = append(frames, f)
	}
}

func TestWhereFramesEnd(t *testing.T) {
	codex := func(kind string) string {
		return `{"type":"response_item","payload":{"type":"` + kind + `","call_id":"c"}}` + "\n"
	}
	const (
		geminiCall   = `{"type":"gemini","toolCalls":[{"id":"g","result":[]}]}` + "\n"
		geminiResult = `{"type":"user","content":[{"functionResponse":{"id":"g"}}]}` + "\n"
		sidechain    = `{"type":"user","isSidechain":true}` + "\n"
	)
	long := strings.Repeat("x", 40<<20)
	// Each frame is written as its ending's first letter, a colon and its bytes.
	for name, want := range map[string][]string{
		"empty":            nil,
		"other lines":      {"w:[1]\n", "w:\n", "w:\x00\xff\n", "w:" + progress},
		"parallel calls":   {"w:" + text, "w:" + call("a") + call("b") + result("a") + result("b"), "w:" + text},
		"result first":     {"w:" + result("a") + text + call("a")},
		"repeated half":    {"w:" + call("a") + call("b") + result("a") + result("a") + result("b")},
		"compactions":      {"w:" + boundary + progress + summary, "w:" + summary, "w:" + boundary + summary},
		"call in flight":   {"w:" + text, "p:" + call("a") + text},
		"half a line":      {"w:" + text, `p:{"a":{}`},
		"no final newline": {"w:" + call("a") + strings.TrimSpace(result("a"))},
		"BOM and CRLF":     {"w:\ufeff" + strings.ReplaceAll(call("a")+"\n"+result("a"), "\n", "\r\n")},
		"glued records":    {"w:" + strings.TrimSpace(text) + call("a") + result("a")},
		"glued to a stub":  {`w:{"parentUuid":"tor` + call("a") + result("a")},
		"after NULs":       {"w:\x00\x00" + call("a") + result("a")},
		"codex":            {"w:" + codex("function_call") + progress + codex("function_call_output")},
		"gemini":           {"w:" + geminiCall + progress + geminiResult, "w:" + geminiCall + text},
		"never answered":   {"u:" + call("a") + strings.Repeat(text, transcript.MaxWaitMessages), "w:" + text},
		"a younger call":   {"u:" + call("a") + strings.Repeat(text, transcript.MaxWaitMessages-1) + call("b") + result("b")},
		"a long wait":      {"w:" + call("a") + strings.Repeat(progress+sidechain, 1000) + result("a")},
		"a 40 MB result":   {"w:" + call("a") + `{"big":"` + long + `",` + result("a")[1:]},
		"a wait too large": {"u:" + call("a") + long + "\n", "w:" + text},
		"an endless line":  {"s:" + long + long[:transcript.MaxFrameBytes-len(long)], "w:rest\n"},
	} {
		var input strings.Builder
		for _, frame := range want {
			input.WriteString(frame[2:])
		}
		var got []string
		for _, f := range cut(t, iotest.HalfReader(strings.NewReader(input.String()))) {
			got = append(got, string(f.Ending[0])+":"+string(f.Bytes))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %.200q", name, got)
		}
	}
}

func TestAFrameHasItsLastRecordsTime(t *testing.T) {
	at := func(second int, line string) string {
		return fmt.Sprintf(`{"timestamp":"2026-01-02T03:04:%02dZ",%s`, second, line[1:])
	}
	frames := cut(t, strings.NewReader(at(1, call("a"))+at(2, progress)+result("a")+text))
	if frames[0].Time.Second() != 2 || !frames[1].Time.IsZero() {
		t.Fatal(frames)
	}
}

func TestAReadErrorFollowsWhatWasRead(t *testing.T) {
	cutter := transcript.NewCutter(io.MultiReader(strings.NewReader(`{"a`), iotest.ErrReader(io.ErrUnexpectedEOF)))
	f, _ := cutter.Next()
	if _, err := cutter.Next(); string(f.Bytes) != `{"a` || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatal(f, err)
	}
}

func TestIdentify(t *testing.T) {
	for head, want := range map[string]string{
		`{"type":"summary"}` + "\n" + `{"sessionId":"s"}`:            "claude s",
		"\ufeff" + `{"type":"session_meta","payload":{"id":"s"}}`:    "codex s",
		"{\n  \"sessionId\": \"s\",\n  \"projectHash\": \"p\",\n ..": "gemini s",
		`{"sessionId":"cut sho`:                                      " ",
		`{"nested":{"sessionId":"s"}}`:                               " ",
	} {
		if agent, session := transcript.Identify([]byte(head)); agent+" "+session != want {
			t.Errorf("%q: got %s %s", head, agent, session)
		}
	}
}

func FuzzFramesTileTheInput(f *testing.F) {
	f.Add([]byte(text + call("a") + boundary + result("a") + summary + `{"a":`))
	f.Fuzz(func(t *testing.T, input []byte) {
		transcript.Identify(input)
		var joined []byte
		for _, frame := range cut(t, bytes.NewReader(input)) {
			joined = append(joined, frame.Bytes...)
		}
		if !bytes.Equal(joined, input) {
			t.Fatal("the frames do not add up to the input")
		}
	})
}

func ExampleCutter() {
	cutter := transcript.NewCutter(strings.NewReader(text + call("a") + result("a") + call("b")))
	for frame, err := cutter.Next(); err == nil; frame, err = cutter.Next() {
		fmt.Println(bytes.Count(frame.Bytes, []byte("\n")), frame.Ending)
	}
	// Output:
	// 1 whole
	// 2 whole
	// 1 provisional
}
