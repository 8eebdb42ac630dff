package transcript

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/codec"
)

func geminiMessage(id, kind string, second int, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":%q,"timestamp":"2026-03-01T09:00:%02dZ","content":[{"text":%q}]}`, id, kind, second, text)
}

func codexEvent(kind, fields string) string {
	return fmt.Sprintf(`{"timestamp":"2026-03-01T09:00:00Z","type":%q,"payload":{%s}}`, kind, fields)
}

const (
	absorbed   = `{"type":"queue-operation","operation":"remove","reason":"absorbed_mid_turn","content":"hurry"}`
	attached   = `{"type":"attachment","uuid":"a","attachment":{"type":"queued_command","prompt":"hurry"}}`
	claudeSays = `{"type":"assistant","uuid":"r","message":{"content":"yes"}}`
)

var compressed = []string{
	geminiMessage("1", "user", 1, "ask"),
	geminiMessage("2", "user", 2, "<state_snapshot>all</state_snapshot>"),
	geminiMessage("3", "gemini", 2, geminiAcknowledgment),
	geminiMessage("4", "user", 2, "ask"),
	geminiMessage("5", "gemini", 2, "kept"),
}

var todaysRecords = map[string]struct {
	lines []string
	want  string
}{
	"a prompt that only the queue has": {[]string{absorbed, claudeSays}, "prompt:hurry reply:yes"},
	"a prompt that both have":          {[]string{absorbed, attached, claudeSays, attached, absorbed}, "prompt:hurry reply:yes prompt:hurry"},
	"a prompt that is queued twice":    {[]string{attached, attached, absorbed}, "prompt:hurry prompt:hurry"},
	"a prompt that is taken back":      {[]string{strings.Replace(absorbed, claudeAbsorbed, "cancelled", 1)}, ""},
	"a compression": {
		append(slices.Clip(compressed), `{"$patch":{"removeIds":["1"]}}`, geminiMessage("6", "user", 3, "next")),
		"prompt:ask boundary: summary:<state_snapshot>all</state_snapshot> prompt:next",
	},
	"a compression that a crash cut short": {
		append(slices.Clip(compressed), geminiMessage("6", "user", 50, "next")),
		"prompt:ask boundary: summary:<state_snapshot>all</state_snapshot> prompt:next",
	},
	"a prompt about summaries": {[]string{geminiMessage("1", "user", 1, "what is <state_snapshot></state_snapshot>?")}, "prompt:what is <state_snapshot></state_snapshot>?"},
	"the client's own words":   {[]string{geminiMessage("1", "user", 1, "System: Potential loop detected.")}, "injected:System: Potential loop detected."},
	"an editor's context": {
		[]string{codexEvent("event_msg", `"type":"user_message","message":"# Open tabs\n\n## My request for Codex:\nask\n"`)}, "injected:# Open tabs prompt:ask",
	},
	"a turn that failed":  {[]string{codexEvent("event_msg", `"type":"task_complete","error":{"message":"400"}`)}, "failure:400"},
	"a turn that did not": {[]string{codexEvent("event_msg", `"type":"task_complete","error":null`)}, ""},
	"a web search":        {[]string{codexEvent("response_item", `"type":"web_search_call","action":{"query":"q"}`)}, `call:{"query":"q"} result:`},
	"a rollback":          {[]string{codexEvent("event_msg", `"type":"thread_rolled_back","num_turns":2`)}, "rewind:"},
}

func describeEntries(entries []Entry, into *[]string) {
	for _, e := range entries {
		if e.Kind != Usage {
			*into = append(*into, string(e.Kind)+":"+e.Text)
		}
	}
}

func TestWhatTodaysRecordsSay(t *testing.T) {
	for name, test := range todaysRecords {
		var said []string
		describeEntries(slices.Collect(Entries([]byte(strings.Join(test.lines, "\n")))), &said)
		if got := strings.Join(said, " "); got != test.want {
			t.Errorf("%s gives %q, want %q", name, got, test.want)
		}
	}
}

// Each line comes in a provisional frame and then in a whole one, each time to a new assembler.
func TestAMemoSurvivesRepeatsAndRestarts(t *testing.T) {
	for name, test := range todaysRecords {
		said := map[Ending]*[]string{Provisional: {}, Whole: {}}
		var state []byte
		var start Point
		for _, line := range test.lines {
			for _, ending := range []Ending{Provisional, Whole} {
				e := codec.Event{Scope: codec.ScopeTranscript, Name: string(MainFile), Detail: map[string]string{}, Payload: []byte(line + "\n")}
				Location{Transcript: "t", Start: start, Ending: ending}.Fill(e.Detail)
				var a Assembler
				a.Resume("t", state)
				if err := a.Read(&e, func(line *Line) { describeEntries(line.Entries, said[ending]) }); err != nil {
					t.Fatal(err)
				}
				state = a.State("t")
			}
			start = start.After([]byte(line + "\n"))
		}
		for ending, got := range said {
			if strings.Join(*got, " ") != test.want {
				t.Errorf("%s gives %q in %s frames, want %q", name, *got, ending, test.want)
			}
		}
	}
}

func TestAFilteredReaderKeepsTheMemo(t *testing.T) {
	reader := Reader{Wanted: func(_ Dialect, line []byte) bool { return bytes.Contains(line, []byte("ask")) }}
	var said []string
	for line := range reader.Read([]byte(strings.Join(compressed, "\n") + "\n")) {
		describeEntries(line.Entries, &said)
	}
	if !slices.Equal(said, []string{"prompt:ask"}) {
		t.Error(said)
	}
}

func TestACopyOfARequestOpensNoPair(t *testing.T) {
	text := claudeSays + "\n" + `{"type":"api-request-blob","message":{"content":[{"type":"tool_result","tool_use_id":"c"}]}}` + "\n"
	cutter := NewCutter(strings.NewReader(text))
	for frame, err := cutter.Next(); err == nil; frame, err = cutter.Next() {
		if frame.Ending != Whole {
			t.Errorf("%s is %s", frame.Bytes, frame.Ending)
		}
	}
}

func TestASubagentInheritsUpToItsOwnStart(t *testing.T) {
	var text string
	for ordinal, fields := range []string{`"id":"child","subagent_history_start_ordinal":2`, `"id":"parent"`, `"id":"child"`} {
		text += fmt.Sprintf(`{"ordinal":%d,"type":"session_meta","payload":{%s}}`+"\n", ordinal, fields)
	}
	var inherited []bool
	for e := range Entries([]byte(text)) {
		inherited = append(inherited, e.Inherited)
	}
	if !slices.Equal(inherited, []bool{false, true, false}) {
		t.Error(inherited)
	}
}

func TestAnUnknownAgentsCallAndResultShareAFrame(t *testing.T) {
	const pair = `{"message":{"content":[{"type":"tool_use","id":"c"}]}}` + "\n" + `{"message":{"content":[{"type":"tool_result","tool_use_id":"c"}]}}` + "\n"
	frame, err := NewCutter(strings.NewReader(pair + pair)).Next()
	if err != nil || string(frame.Bytes) != pair {
		t.Errorf("%s, %v", frame.Bytes, err)
	}
}
