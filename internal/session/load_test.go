package session_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
)

// record returns a line of session s with one block, dated that many minutes into one morning.
func record(kind, uuid string, minute int, block string) string {
	return fmt.Sprintf(`{"type":%q,"uuid":%q,"sessionId":"s","cwd":"/w","timestamp":"2026-03-01T09:%02d:00Z","message":{"content":[%s]}}`+"\n",
		kind, uuid, minute, block)
}

func said(kind, uuid string, minute int, text string) string {
	return record(kind, uuid, minute, fmt.Sprintf(`{"type":"text","text":%q}`, text))
}

func called(uuid string, minute int, id, tool, input string) string {
	return record("assistant", uuid, minute, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, id, tool, input))
}

func answered(uuid string, minute int, id, output string) string {
	return record("user", uuid, minute, fmt.Sprintf(`{"type":"tool_result","tool_use_id":%q,"content":%q}`, id, output))
}

type hook struct {
	minute        int
	event, fields string
}

func (h *history) hear(hooks ...hook) {
	for _, sent := range hooks {
		frame, err := new(codec.Encoder).Encode(&codec.Event{
			Time: time.Date(2026, 3, 1, 9, sent.minute, 30, 0, time.UTC), Scope: codec.ScopeHook, Name: sent.event,
			CorrelationID: "s", Handle: "claude", Payload: []byte("{" + sent.fields + "}"),
		})
		must(h.t, err)
		_, err = h.capturer.Writer.Ring.Append(frame)
		must(h.t, err)
	}
}

func (h *history) load(t *testing.T, options session.Options) *session.Session {
	view, err := store.Store(t.TempDir()).View(h.capturer.Writer.Spool)
	must(t, err)
	t.Cleanup(func() { view.Close() })
	sessions, err := view.Sessions()
	must(t, err)
	s, err := session.Load(view, sessions[0], options)
	must(t, err)
	return s
}

// outline gives each item a word: its text or tool, =RESULT, [SUBAGENT], and ~ before what is superseded.
func outline(thread *session.Thread) string {
	var words []string
	for _, it := range thread.Items {
		word := it.Text
		if it.Tool != "" {
			word = it.Tool
		}
		if it.Superseded {
			word = "~" + word
		}
		if it.Result != nil {
			word += "=" + it.Result.Output
		}
		if it.Subagent != nil {
			word += "[" + outline(it.Subagent) + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestWhatASessionHolds(t *testing.T) {
	const call = `"tool_name":"Bash","tool_use_id":"c","tool_input":{"command":"ls"}`
	ask := said("user", "1", 1, "ask")
	ls := called("2", 2, "c", "Bash", `{"command":"ls"}`)
	turn := ask + ls + answered("3", 3, "c", "out") + said("assistant", "4", 4, "done")
	hooksOfTurn := []hook{
		{0, "UserPromptSubmit", `"prompt":"ask"`}, {2, "PreToolUse", call},
		{2, "PostToolUse", call + `,"tool_response":"heard"`}, {4, "Stop", `"last_assistant_message":"done"`},
	}
	for name, test := range map[string]struct {
		versions []string
		subagent string
		hooks    []hook
		want     string
	}{
		"a transcript":                {versions: []string{turn}, want: "ask Bash=out done"},
		"a record that comes twice":   {versions: []string{turn + ask}, want: "ask Bash=out done"},
		"a result before its call":    {versions: []string{answered("3", 3, "c", "out") + ls}, want: "Bash=out"},
		"an id that is given again":   {versions: []string{turn + called("5", 5, "c", "Read", "{}") + answered("6", 6, "c", "text")}, want: "ask Bash=out done Read=text"},
		"hooks alone":                 {hooks: hooksOfTurn, want: "ask Bash=heard done"},
		"a transcript beats a hook":   {versions: []string{turn}, hooks: hooksOfTurn, want: "ask Bash=out done"},
		"hooks end a session":         {versions: []string{ask + ls}, hooks: hooksOfTurn, want: "ask Bash=heard done"},
		"a prompt that is said again": {versions: []string{turn}, hooks: append(hooksOfTurn[:1:1], hook{5, "UserPromptSubmit", `"prompt":"ask"`}), want: "ask Bash=out done ask"},
		"a rewind to a reply":         {versions: []string{turn + said("user", "5", 5, "oops") + strings.Replace(said("user", "6", 6, "again"), "{", `{"parentUuid":"4",`, 1)}, want: "ask Bash=out done oops oops again"},
		"an edit":                     {versions: []string{turn, strings.Replace(turn, "ask", "new", 1)}, want: "~ask new Bash=out done"},
		"a cut":                       {versions: []string{turn, ask}, want: "ask ~Bash=out ~done"},
		"a cut that hooks had heard":  {versions: []string{turn, ask}, hooks: hooksOfTurn, want: "ask ~Bash=out ~done"},
		"a wipe":                      {versions: []string{turn, ""}, want: "ask Bash=out done"},
		"a subagent under its call": {
			versions: []string{ask + called("2", 2, "t", "Task", `{"prompt":"look"}`) + answered("3", 5, "t", "found")},
			subagent: said("user", "a", 3, "look") + said("assistant", "b", 4, "seen"), want: "ask Task=found[seen]",
		},
		"a subagent whose call is lost": {versions: []string{turn}, subagent: said("assistant", "b", 3, "seen"), want: "ask Bash=out [seen] done"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(t, t.TempDir())
			defer h.close()
			for _, version := range test.versions {
				h.saveAs("s.jsonl", version)
			}
			if test.subagent != "" {
				h.saveAs("s/subagents/agent-a.jsonl", strings.ReplaceAll(test.subagent, `{"type":"user",`, `{"type":"user","isSidechain":true,`))
			}
			h.hear(test.hooks...)
			if got := outline(&h.load(t, session.Options{Superseded: true}).Thread); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestTitlesAndTimes(t *testing.T) {
	const (
		name  = `{"type":"custom-title","customTitle":"named","sessionId":"s"}` + "\n"
		title = `{"type":"ai-title","aiTitle":"titled","sessionId":"s"}` + "\n"
	)
	bare := said("user", "0", 0, "<command-name>/clear</command-name>")
	ask := said("user", "1", 1, " ask\n this ")
	for content, want := range map[string]string{
		bare:               "/clear 09:00 09:00",
		bare + ask:         "ask this 09:00 09:01",
		bare + ask + title: "titled 09:00 09:01",
		name + ask + title: "named 09:01 09:01",
		ask + strings.Replace(said("user", "2", 2, "later"), "2026", "2099", 1): "ask this 09:01 09:01",
	} {
		h := newHistory(t, t.TempDir())
		h.saveAs("s.jsonl", content)
		s := h.load(t, session.Options{})
		got := fmt.Sprint(s.Title, " ", s.Start.Format("15:04"), " ", s.End.Format("15:04"))
		if got != want || s.Agent != "claude" || s.Project != "/w" {
			t.Errorf("got %+v, want %s", s.Info, want)
		}
		h.close()
	}
}

func TestARewrittenDocumentIsRecordedFromItsStart(t *testing.T) {
	h := newHistory(t, t.TempDir())
	defer h.close()
	for _, ending := range []string{"old", "new"} {
		h.saveAs("chats/session-1.json", `{"sessionId":"s","messages":[`+"\n"+strings.Repeat(`"`+strings.Repeat("x", 100_000)+"\",\n", 12)+`"`+ending+`"]}`)
	}
	generations := h.load(t, session.Options{}).Catalog.Transcripts[0].Generations
	view, err := store.Store(t.TempDir()).View(h.capturer.Writer.Spool)
	must(t, err)
	defer view.Close()
	for e := range view.Logs[0].Events(archive.Filter{}) {
		if location, _ := transcript.LocationOf(&e); location.Base.Offset > 0 || len(generations) != 2 {
			t.Fatalf("%d generations, and a frame at %+v", len(generations), location)
		}
	}
}
