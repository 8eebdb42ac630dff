package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// scribe writes the files of made-up sessions. Every record is a second later than the last.
type scribe struct {
	files map[string]string
	path  string
	// session is that of the file, and last the uuid of its latest record.
	session, last string
	made          int
}

func (s *scribe) line(format string, arguments ...any) {
	s.made++
	at := time.Date(2026, 3, 1, 9, 0, s.made, 0, time.UTC).Format(time.RFC3339)
	s.files[s.path] += fmt.Sprintf(`{"timestamp":%q,`, at) + fmt.Sprintf(format, arguments...) + "}\n"
}

// claude starts the main transcript of a session or, given more of a path, another of its files.
func (s *scribe) claude(session string, path ...string) {
	s.session = session
	s.path = "projects/p/" + session + ".jsonl"
	if len(path) > 0 {
		s.path = "projects/p/" + session + "/subagents/" + path[0]
	}
	s.last = ""
}

func (s *scribe) record(kind, rest string) {
	id := fmt.Sprint("record-", s.made)
	s.line(`"type":%q,"uuid":%q,"parentUuid":%q,"sessionId":%q,%s`, kind, id, s.last, s.session, rest)
	s.last = id
}

func (s *scribe) prompt() { s.record("user", `"message":{"content":"go on"}`) }

func (s *scribe) result() {
	s.record("user", `"message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"ok"}]}`)
}

const (
	textBlock = `{"type":"text","text":"done"}`
	callBlock = `{"type":"tool_use","id":"c","name":"Bash","input":{}}`
)

// response returns the members of a line of one. An empty request id is a gateway's.
func response(id, requestID, block string, input, output int, more ...string) string {
	usage := append([]string{fmt.Sprintf(`"input_tokens":%d,"output_tokens":%d`, input, output)}, more...)
	return fmt.Sprintf(`"requestId":%q,"message":{"id":%q,"model":"m","content":[%s],"usage":{%s}}`, requestID, id, block, strings.Join(usage, ","))
}

func (s *scribe) respond(id, requestID, block string, input, output int, more ...string) {
	s.record("assistant", response(id, requestID, block, input, output, more...))
}

// echo puts the last line of the present file in a progress record of the main transcript.
func (s *scribe) echo() {
	lines := strings.Split(strings.TrimSpace(s.files[s.path]), "\n")
	path, last := s.path, s.last
	s.claude(s.session)
	s.record("progress", `"data":{"type":"agent_progress","message":`+lines[len(lines)-1]+`}`)
	s.path = path
	s.last = last
}

func (s *scribe) codex(session, file, header string) {
	s.session = session
	s.path = "sessions/rollout-2026-03-01T09-00-00-" + session + file + ".jsonl"
	s.header(header)
}

func (s *scribe) header(more string) {
	s.line(`"type":"session_meta","payload":{"id":%q%s}`, s.session, more)
}

func (s *scribe) event(kind, rest string) {
	s.line(`"type":"event_msg","payload":{"type":%q,%s}`, kind, rest)
}

// turn says the same and runs the same call each time, as behind a gateway that numbers calls from 0.
func (s *scribe) turn(id, model string) {
	s.line(`"type":"turn_context","payload":{"turn_id":%q,"model":%q}`, id, model)
	s.event("user_message", `"message":"go on"`)
	s.line(`"type":"response_item","payload":{"type":"function_call","call_id":"call_0","name":"shell","arguments":"{}"}`)
}

func (s *scribe) count(input, total int) {
	s.event("token_count", fmt.Sprintf(`"info":{"last_token_usage":{"input_tokens":%d},"total_token_usage":{"input_tokens":%d}}`, input, total))
}

func (s *scribe) usageRecord(id string, input int, more string) {
	s.line(`"type":"token_usage_record","payload":{"response_id":%q,"usage":{"input_tokens":%d}%s}`, id, input, more)
}

func turnUUID(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

const (
	anthropicID = "msg_01aaaaaaaaaaaaaaaaaaaaaa"
	uuidSession = "5d1c7a52-83f0-4b6e-9a41-0c2f6e7d9b10"
)

// usageCases have sessions with different ids, so that one home can hold all.
var usageCases = []struct {
	name  string
	write func(s *scribe)
	// want has each request's session, kind, model, input, output and whatever else is set, in order of time.
	want []string
}{
	{"all that a price depends on, and the requests within one", func(s *scribe) {
		s.claude("priced")
		s.prompt()
		s.respond(anthropicID, "req_a", textBlock, 4, 1)
		s.respond(anthropicID, "req_a", textBlock, 9, 7,
			`"cache_creation_input_tokens":50,"cache_creation":{"ephemeral_1h_input_tokens":30},"speed":"fast","service_tier":"standard"`,
			`"inference_geo":"us","server_tool_use":{"web_search_requests":2,"web_fetch_requests":3}`,
			`"iterations":[{"type":"compaction","input_tokens":800},{"type":"message","input_tokens":9},`+
				`{"type":"advisor_message","model":"wise","input_tokens":70},{"type":"advisor_message","model":"wise","input_tokens":71}]`)
		s.claude("priced", "agent-side.jsonl")
		s.respond(anthropicID, "req_replay", textBlock, 9, 7)
	}, []string{
		"priced reply m 9 7 50 30 fast standard us 2 3", "priced advisor wise 70 0 standard us",
		"priced advisor wise 71 0 standard us", "priced compaction m 800 0 standard us",
	}},
	{"a gateway's one id", func(s *scribe) {
		s.claude("relay")
		s.prompt()
		s.respond("x", "", textBlock, 0, 0) // the figures come last
		s.respond("x", "", callBlock, 10, 1)
		s.result()
		s.respond("x", "", callBlock, 10, 2) // the same response goes on
		s.result()
		s.respond("x", "", textBlock, 20, 3)
		s.prompt()
		s.respond("x", "", textBlock, 20, 3) // the same figures by chance
		s.files["projects/p/relay-fork.jsonl"] = strings.ReplaceAll(s.files[s.path], `"relay"`, `"relay-fork"`)
		s.claude("relay-fork")
		s.prompt()
		s.respond("x", "", textBlock, 30, 4)
		s.claude("relay-other")
		s.prompt()
		s.respond("x", "", textBlock, 10, 2)
		s.prompt()
		s.respond("x", "one", callBlock, 5, 5)
		s.result()
		s.respond("x", "two", callBlock, 5, 5)
	}, []string{
		"relay reply m 10 2", "relay reply m 20 3", "relay reply m 20 3", "relay-fork reply m 30 4",
		"relay-other reply m 10 2", "relay-other reply m 5 5", "relay-other reply m 5 5",
	}},
	{"subagents in progress records, with and without their files", func(s *scribe) {
		s.claude("busy")
		s.prompt()
		for i, file := range []string{"agent-kept.jsonl", "agent-lost.jsonl"} {
			s.claude("busy", file)
			s.respond(file, "req", callBlock, 10+i, 1)
			s.echo()
			s.respond(file, "req", callBlock, 10+i, 8)
			s.result()
			s.respond("y", "", textBlock, 20+i, 2)
			s.echo()
		}
		delete(s.files, s.path)
	}, []string{"busy reply m 10 8", "busy reply m 20 2", "busy reply m 11 1", "busy reply m 21 2"}},
	{"the client's own requests, which overlap", func(s *scribe) {
		s.claude(uuidSession)
		s.prompt()
		s.claude(uuidSession, "model-calls/calls.jsonl.record")
		call := func(source, rest string) {
			s.record("attachment", fmt.Sprintf(`"agentId":"model-calls","attachment":{"type":"model_call","source":%q,%s}`, source, rest))
		}
		call("compact", `"sent":{"model":"large"}`)
		s.prompt()
		call("title", `"sent":{"model":"small"}`)
		call("compact", `"came":{"requestId":"req_c","usage":{"input_tokens":900}}`)
		call("compact", `"came":{"requestId":"req_c","usage":{"input_tokens":900}}`)
		call("title", `"came":{"usage":{"input_tokens":15}}`)
	}, []string{uuidSession + " compaction large 900 0", uuidSession + " other small 15 0"}},
	{"running totals, stale ones, and a repeated header", func(s *scribe) {
		s.codex("totals", "", "")
		s.turn(turnUUID(1), "a")
		s.count(100, 100)
		s.count(100, 100)
		s.header("")
		s.count(100, 200)
		s.event("thread_settings_applied", `"thread_settings":{"service_tier":"priority"}`)
		s.turn(turnUUID(2), "b")
		s.count(100, 200)
		s.count(0, 200)
		s.count(50, 250)
	}, []string{"totals reply a 100 0", "totals reply a 100 0", "totals reply b 50 0 priority"}},
	{"totals, then both, then records alone", func(s *scribe) {
		s.codex("both", "", "")
		s.turn(turnUUID(3), "z")
		s.count(101, 101)
		s.usageRecord("r1", 101, "")
		s.count(101, 202)
		s.usageRecord("r2", 7, `,"model":"rerouted"`)
		s.count(7, 209)
		s.event("task_started", `"turn_id":"`+turnUUID(4)+`"`)
		s.usageRecord("r3", 500, "")
		s.line(`"type":"compacted","payload":{"compaction_response_id":"r3"}`)
		s.count(7, 209)
		s.turn(turnUUID(4), "z")
		s.usageRecord("r4", 8, "")
		s.usageRecord("r5", 8, "")
	}, []string{
		"both reply z 101 0", "both reply z 101 0", "both reply rerouted 7 0", "both compaction z 500 0", "both reply z 8 0", "both reply z 8 0",
	}},
	{"forks of forks, twins and a replayed parent", func(s *scribe) {
		first := func() {
			s.turn(turnUUID(5), "a")
			s.count(102, 102)
		}
		s.codex("root", "", "")
		first()
		s.usageRecord("r", 102, "") // which its copies leave out
		for i, header := range []string{`,"forked_from_id":"root"`, `,"forked_from_id":"twin0"`, `,"parent_thread_id":"root"`} {
			s.codex(fmt.Sprint("twin", i), "", header)
			first()
			s.turn(turnUUID(6+i), "a")
			s.count(3, 105)
		}
	}, []string{"root reply a 102 0", "twin0 reply a 3 0", "twin1 reply a 3 0", "twin2 reply a 3 0"}},
	{"unrelated sessions whose turns have the same name", func(s *scribe) {
		for _, session := range []string{"one", "two"} {
			s.codex(session, "", "")
			s.turn("1", "a")
			s.count(103, 103)
		}
	}, []string{"one reply a 103 0", "two reply a 103 0"}},
	{"a revert winds the totals back, and a fork repeats the last of its base", func(s *scribe) {
		base := func() string {
			return fmt.Sprintf(`,"history_base":{"thread_id":"paged","end_byte_offset":%d}`, len(s.files[s.path]))
		}
		s.codex("paged", "", "")
		s.turn(turnUUID(10), "a")
		s.count(104, 104)
		afterOne := base()
		s.turn(turnUUID(11), "a")
		s.count(6, 110)
		s.codex("paged", "_second", afterOne)
		s.turn(turnUUID(12), "a")
		s.count(6, 110)
		s.codex("paged-fork", "", afterOne+`,"forked_from_id":"paged"`)
		s.turn(turnUUID(13), "a")
		s.count(104, 104)
		s.usageRecord("r", 9, "")
		s.count(9, 113)
	}, []string{"paged reply a 104 0", "paged reply a 6 0", "paged reply a 6 0", "paged-fork reply a 9 0"}},
}

const usageRowsQuery = `SELECT concat_ws(' ', session_id, kind, model, input_tokens, output_tokens,
		nullif(cache_write_tokens, 0), nullif(cache_write_1h_tokens, 0), speed, service_tier, region, nullif(web_searches, 0), nullif(web_fetches, 0)
	) AS text FROM usage ORDER BY ts, kind, input_tokens`

// importBackwardsInPieces cuts the files within their lines, and takes the last file first.
func (m *machine) importBackwardsInPieces(files map[string]string) {
	paths := slices.Sorted(maps.Keys(files))
	slices.Reverse(paths)
	const pieces = 4
	for piece := 1; piece <= pieces; piece++ {
		arguments := []string{"import"}
		for _, path := range paths {
			m.write("in/"+path, files[path][:len(files[path])*piece/pieces])
			arguments = append(arguments, "in/"+path)
		}
		m.reel(arguments...)
		m.reel("flush", "--once")
	}
}

func (m *machine) importAll(files map[string]string) {
	for path, text := range files {
		m.write("in/"+path, text)
	}
	m.reel("import", "in")
}

func TestUsageHasEachRequestOnce(t *testing.T) {
	t.Parallel()
	s := &scribe{files: map[string]string{}}
	for _, c := range usageCases {
		c.write(s)
	}
	for name, record := range map[string]func(*machine){
		"whole":               func(m *machine) { m.importAll(s.files) },
		"backwards in pieces": func(m *machine) { m.importBackwardsInPieces(s.files) },
		"rewritten": func(m *machine) {
			m.importAll(s.files)
			cut := map[string]string{}
			for path, text := range s.files {
				cut[path] = text[:strings.LastIndexByte(text[:len(text)-1], '\n')+1] + `{"type":"unheard-of"}` + "\n"
			}
			m.importAll(cut)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t).withEngine()
			record(m)
			var rows []string
			for _, row := range decodeLines[fact](t, m.reel("query", "--format=json", usageRowsQuery)) {
				rows = append(rows, row.Text)
			}
			for _, c := range usageCases {
				n := min(len(c.want), len(rows))
				if !slices.Equal(rows[:n], c.want) {
					t.Fatalf("%s: the rows go on\n%q\nwant\n%q", c.name, rows, c.want)
				}
				rows = rows[n:]
			}
			if len(rows) > 0 {
				t.Errorf("there are also %q", rows)
			}
			m.wantSameRequests()
			m.wantExportLikeUsage()
			var reported []string
			for _, row := range decodeLines[struct {
				Session string
				Input   int `json:"input_tokens"`
			}](t, m.reel("usage", "--by", "session", "--agent", "codex", "--json")) {
				reported = append(reported, fmt.Sprint(row.Session, ",", row.Input))
			}
			slices.Sort(reported)
			m.wantAnswer(strings.Join(reported, " "), `SELECT root_id AS id, sum(u.input_tokens)
				FROM usage u JOIN sessions s USING (session_id) WHERE u.agent = 'codex' GROUP BY id ORDER BY id`)
		})
	}
}

// Without a UUID for each turn, only the chain of origins shows what is a copy.
func TestCodexCopiesAreThoseOfOneOrigin(t *testing.T) {
	t.Parallel()
	s := &scribe{files: map[string]string{}}
	for depth, session := range []string{"a", "b", "c", "d"} {
		header := ""
		if depth > 0 {
			header = fmt.Sprintf(`,"forked_from_id":%q`, s.session)
		}
		s.codex(session, "", header)
		for turn := range depth + 1 {
			s.turn(fmt.Sprint(turn), "m")
			s.count(10, 10*(turn+1))
		}
	}
	s.codex("unrelated", "", "")
	s.turn("0", "m")
	s.count(10, 10)
	m := newMachine(t).withEngine()
	// The index must not go on counting what it did while a link of the chain was missing.
	early := maps.Clone(s.files)
	maps.DeleteFunc(early, func(path, _ string) bool { return strings.HasSuffix(path, "-b.jsonl") })
	m.importAll(early)
	m.reel("usage")
	m.write("later/b.jsonl", s.files["sessions/rollout-2026-03-01T09-00-00-b.jsonl"])
	m.reel("import", "later/b.jsonl")
	bySession := decodeLines[struct {
		Input int `json:"input_tokens"`
	}](t, m.reel("usage", "--by", "session", "--json"))
	if got := fmt.Sprint(bySession); got != "[{10} {10} {10} {10} {10}]" {
		t.Errorf("the sessions have %s input tokens", got)
	}
	for _, view := range []string{"usage", "messages", "tool_calls"} {
		counts := "SELECT session_id, (SELECT count(*) FROM " + view + " WHERE session_id = s.session_id) FROM sessions s ORDER BY ALL"
		m.wantAnswer("a,1 b,1 c,1 d,1 unrelated,1", counts)
	}
}
