package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// buildEngine builds reel-sql apart from the other programs, so that all other tests run without it.
var buildEngine = sync.OnceValue(func() error {
	return buildPrograms(enginePath(), "CGO_ENABLED=1", "reel-sql")
})

func enginePath() string { return programs + "/engine" }

func (m *machine) withEngine() *machine {
	need(m.t, "a C++ compiler", buildEngine())
	m.env = append(m.env, "PATH="+enginePath()+":"+programs)
	return m
}

// ask returns a query's rows as CSV, joined by spaces.
func (m *machine) ask(query string, arguments ...string) string {
	m.t.Helper()
	_, rows, _ := strings.Cut(m.reel(append([]string{"query", "--format=csv", query}, arguments...)...), "\n")
	return strings.ReplaceAll(strings.TrimSuffix(rows, "\n"), "\n", " ")
}

func (m *machine) wantAnswer(want, query string, arguments ...string) {
	m.t.Helper()
	if got := m.ask(query, arguments...); got != want {
		m.t.Fatalf("%s %v\ngives %.1000s\n want %.1000s", query, arguments, got, want)
	}
}

func (m *machine) lastSnapshot() string {
	snapshots := decodeLines[struct{ ID int }](m.t, m.reel("lake", "snapshots", "--json"))
	return fmt.Sprint(snapshots[len(snapshots)-1].ID)
}

func TestWithoutTheEngine(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "PATH="+programs)
	m.reel("emit", "E")
	m.fails("go install", "query", "SELECT 1")
	for _, command := range []string{"compact", "expire", "rebuild", "snapshots"} {
		m.reel("lake", command)
	}
	off := newMachine(t, noLake)
	off.reel("emit", "E")
	off.reel("flush", "--once")
	off.fails("lake.enabled", "query", "SELECT 1")
	if len(off.glob("home/store/lake")) > 0 {
		t.Error("a lake was made though it is off")
	}
}

func TestACallIsVisibleAtOnceAndOnlyOnce(t *testing.T) {
	t.Parallel()
	m := newMachine(t).withEngine()
	const calls = "SELECT id, tool, is_error, duration_ms, result FROM tool_calls"
	m.wantAnswer("", calls)
	m.hook(`{"hook_event_name":"PreToolUse","session_id":"0e5a11ce-0000-4000-8000-000000000001","tool_name":"Bash","tool_use_id":"toolu_1"}`)
	m.wantAnswer("toolu_1,Bash,,,", calls)

	flusher := m.start("flush")
	m.eventually("the flusher", m.statusHas(`"flusher_running":true`))
	m.hook(`{"hook_event_name":"PostToolUse","session_id":"0e5a11ce-0000-4000-8000-000000000001","tool_name":"Bash","tool_use_id":"toolu_1","tool_response":"early","duration_ms":7}`)
	m.wantAnswer("toolu_1,Bash,false,7,early", calls)
	m.reel("flush", "--once")
	must(t, flusher.Process.Kill())

	session, err := os.ReadFile("../../example/session.jsonl")
	must(t, err)
	for end := 97; end < len(session)+97; end += 97 { // frames that begin and end within lines, and repeat
		m.write("s.jsonl", string(session[:min(end, len(session))]))
		m.reel("import", "s.jsonl")
	}
	m.wantAnswer("toolu_1,Bash,true,3000,main.go", "SELECT id, tool, is_error, duration_ms, result[:7] FROM tool_calls")
	m.wantAnswer("user,Why assistant,mai", "SELECT role, text[:3] FROM messages ORDER BY ts")
	m.wantAnswer("claude,2026-03-01 09:30:07+00,Why does the build fail?", "SELECT agent, max(ts), first_prompt FROM sessions JOIN messages USING (session_id, agent) GROUP BY ALL")
}

func TestAQueryDoesNotWaitForAStoppedFlusher(t *testing.T) {
	t.Parallel()
	m := newMachine(t).withEngine()
	m.reel("emit", "One")
	m.reel("flush", "--once")
	flusher := m.start("flush", "--only", "archive")
	m.eventually("the flusher", m.statusHas(`"flusher_running":true`))
	must(t, flusher.Process.Signal(syscall.SIGSTOP))
	m.reel("emit", "Two")
	m.wantAnswer("One Two", "SELECT event FROM events ORDER BY seq")
	must(t, os.RemoveAll(m.path("home/store/lake")))
	m.wantAnswer("One Two", "SELECT event FROM events ORDER BY seq")
}

// codexRollout has two turns that say the same, and states each count twice.
func codexRollout(session, origin, day string, turns ...string) (text string) {
	line := func(kind, payload string) {
		text += fmt.Sprintf(`{"timestamp":"2026-03-%sT10:00:00.000Z","type":%q,"payload":{%s}}`+"\n", day, kind, payload)
	}
	if origin != session {
		line("session_meta", fmt.Sprintf(`"id":%q,"forked_from_id":%q`, session, origin))
	}
	line("session_meta", fmt.Sprintf(`"id":%q`, origin))
	for i, turn := range turns {
		line("turn_context", fmt.Sprintf(`"turn_id":%q,"model":"model-%s"`, turn, turn))
		line("event_msg", `"type":"user_message","message":"go on"`)
		for range 2 {
			line("event_msg", fmt.Sprintf(`"type":"token_count","info":{"total_token_usage":{"input_tokens":%d},`+
				`"last_token_usage":{"input_tokens":10,"cached_input_tokens":4,"output_tokens":1}}`, 10*(i+1)))
		}
	}
	return text
}

func TestCodexInAnyOrderAndThroughForks(t *testing.T) {
	t.Parallel()
	source, m := newMachine(t), newMachine(t).withEngine()
	source.write("in/a.jsonl", codexRollout("a", "a", "01", "1", "2"))
	source.write("in/fork.jsonl", codexRollout("b", "a", "02", "1", "2", "3"))
	source.write("in/twin.jsonl", codexRollout("c", "c", "03", "4"))
	source.reel("import", "in")
	events := source.events()
	for i := range events {
		e := events[len(events)-1-i]
		m.write("payload", e.Payload)
		arguments := []string{"emit", e.Event, "--scope", e.Scope, "--handle", e.Handle, "--correlation-id", e.Session, "--payload", "payload"}
		for key, value := range e.Detail {
			arguments = append(arguments, "--detail", key+"="+value)
		}
		m.reel(arguments...)
	}
	m.wantAnswer("a,model-1,6,4 a,model-2,6,4 b,model-3,6,4 c,model-4,6,4", "SELECT session_id, model, input_tokens, cache_read_tokens FROM usage ORDER BY model")
	m.wantAnswer("a,2 b,1 c,1", "SELECT session_id, count(*) FROM messages GROUP BY ALL ORDER BY ALL")
}

func TestTimeTravelSurvivesCompaction(t *testing.T) {
	t.Parallel()
	m := newMachine(t).withEngine()
	const names = "SELECT string_agg(event, '' ORDER BY seq) FROM events"
	past := map[string]string{}
	for i, name := range []string{"A", "B", "C"} {
		m.reel("emit", name)
		m.wantAnswer("ABC"[:i+1], names)
		past[m.lastSnapshot()], past[time.Now().UTC().Format(time.RFC3339Nano)] = "ABC"[:i+1], "ABC"[:i+1]
		m.reel("lake", "compact")
	}
	m.reel("lake", "expire")
	for at, want := range past {
		m.wantAnswer(want, names, "--at", at)
	}
	m.reel("lake", "expire", "--older-than", "0s")
	m.fails("reel lake snapshots", "query", names, "--at", "3")
	m.fails("no such snapshot", "query", names, "--at", "1h")
	m.wantAnswer("ABC", names)
	if len(m.glob("home/store/lake/data/main/events/*")) != 1 {
		t.Errorf("the files are %v", m.glob("home/store/lake/data/main/events/*"))
	}
}

func TestTheFlusherTendsTheLake(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_LAKE_INTERVAL=50ms", "REEL_LAKE_KEEP=1ms").withEngine()
	m.start("flush")
	for range 2 {
		m.reel("emit", "E")
		m.reel("flush", "--once")
		m.eventually("one snapshot and one file", func() bool {
			snapshots := m.reel("lake", "snapshots", "--json")
			return strings.Count(snapshots, "\n") == 1 && !strings.Contains(snapshots, "insert") && len(m.glob("home/store/lake/data/main/events/*")) == 1
		})
	}
	m.wantAnswer("1 2", "SELECT seq FROM events ORDER BY seq")
}

func TestAQueryOutlivesUpkeep(t *testing.T) {
	t.Parallel()
	m := newMachine(t).withEngine()
	for range 2 {
		m.reel("emit", "E")
		m.reel("lake", "compact")
	}
	query := m.command("reel", "query", "--format=csv", "SELECT seq FROM events, range(100000)") // more than a pipe holds
	pipe, err := query.StdoutPipe()
	must(t, err)
	must(t, query.Start())
	output := bufio.NewReader(pipe)
	_, err = output.ReadString('\n')
	must(t, err)
	before := m.glob("home/store/lake/data/main/events/*")
	m.reel("emit", "E")
	m.reel("lake", "compact")
	m.reel("lake", "expire", "--older-than", "0s")
	for _, path := range before {
		_, err := os.Stat(path)
		must(t, err)
	}
	rest, err := io.ReadAll(output)
	must(t, err)
	if query.Wait() != nil || len(rest) != 2*2*100000 {
		t.Errorf("%v after %d bytes", query.ProcessState, len(rest))
	}
}

func TestQueriesChangeNothingAndFetchNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t).withEngine()
	m.write("secret", "x")
	m.reel("emit", "E")
	m.reel("lake", "compact")
	file, err := filepath.Rel(m.path("home/store/lake"), m.glob("home/store/lake/data/main/events/*")[0])
	must(t, err)
	overwrite := "COPY (SELECT 1) TO '" + file + "' (USE_TMP_FILE false)"
	for _, query := range []string{
		"DELETE FROM events", "INSTALL httpfs", "SET enable_external_access = true", "ATTACH 'x.db'",
		overwrite, overwrite + "; SELECT 1", "EXPLAIN ANALYZE " + overwrite, "SELECT 1) TO 'x'; --",
		"FROM enable_profiling(save_location = 'catalog.sqlite')", "FROM query('FROM enable_logging()')",
	} {
		m.fails("reel: ", "query", query)
	}
	m.fails("reads only the lake", "query", "FROM read_text('"+m.path("secret")+"')")
	m.fails("reads only the lake", "query", "FROM read_blob('catalog.sqlite')")
	m.fails("reads only the lake", "query", "FROM sqlite_scan('catalog.sqlite', 'reel_notes')")
	m.fails("LINE 1: SELECT nonsense", "query", "SELECT nonsense FROM events")
	m.wantAnswer("E", "SELECT event FROM events; -- and a comment")
	m.wantAnswer("false", "SELECT current_setting('autoinstall_known_extensions')")
	if plan := m.reel("query", "EXPLAIN ANALYZE FROM events"); !strings.Contains(plan, "Total Files Read") || len(m.glob(".duckdb")) > 0 {
		t.Error(plan, m.glob(".duckdb"))
	}
}

func TestAnyBytesInAnyHome(t *testing.T) {
	t.Parallel()
	m := newMachine(t).withEngine()
	m.env = append(m.env, "REEL_HOME="+m.path("it's [a]*/b=c?#%41"))
	m.write("s.jsonl", `{"type":"user","uuid":"u","sessionId":"s","message":{"content":"=\u0000\ud83d \u001b[2J`+"\xff"+`"}}`+"\n\x00\x00\n")
	m.reel("import", "s.jsonl")
	for range 2 { // inlined, then in a file
		for format, want := range map[string]string{"table": "=\\x00\ufffd \\x1b[2J\ufffd\n", "csv": "'=\x00\ufffd \x1b[2J\ufffd\n", "json": "\"=\\u0000\ufffd \\u001B[2J\ufffd\"}\n"} {
			if got := m.reel("query", "--format", format, "SELECT text FROM messages"); !strings.HasSuffix(strings.ToUpper(got), strings.ToUpper(want)) {
				t.Errorf("%s: %q, want %q", format, got, want)
			}
		}
		m.wantAnswer("1", "SELECT count(*) FROM events WHERE hex(payload) LIKE '%FF227D7D0A%' AND detail['offset'] = '0'")
		m.reel("lake", "compact")
	}
}

func TestALakeThatCannotBeReadIsRebuilt(t *testing.T) {
	t.Parallel()
	m := newMachine(t).withEngine()
	m.reel("emit", "E")
	m.reel("flush", "--once")
	db, err := sql.Open("sqlite", m.path("home/store/lake/catalog.sqlite"))
	must(t, err)
	_, err = db.Exec("UPDATE ducklake_inlined_data_1_1 SET end_snapshot = 4")
	must(t, err)
	must(t, db.Close())
	m.fails("were deleted or updated", "query", "FROM events")
	m.reel("emit", "E")
	m.fails("reel lake rebuild", "flush", "--once")
	m.fails("reel lake rebuild", "status")
	m.reel("lake", "rebuild")
	m.wantAnswer("2", "SELECT count(*) FROM events")
	m.reel("status")

	m.write("payload", "needle")
	m.reel("emit", "E", "--payload", "payload")
	m.reel("lake", "compact")
	flip(t, m.glob("home/store/lake/data/main/events/*")[0], "needle")
	m.fails("reel lake rebuild", "query", "FROM events")
	must(t, os.Remove(m.glob("home/store/lake/data/main/events/*")[0]))
	m.fails("reel lake rebuild", "flush", "--once")
	m.fails("reel lake rebuild", "status")
}

func TestAReusedCallIDTakesNoOtherToolsResult(t *testing.T) {
	t.Parallel()
	m, lines := newMachine(t).withEngine(), turns(0, 1)
	m.write("a.jsonl", lines[1])
	m.write("b.jsonl", strings.NewReplacer(resumable, "b", "Bash", "Read", "09:00", "10:00").Replace(lines[1]+lines[2]))
	m.reel("import", "a.jsonl", "b.jsonl")
	m.wantAnswer("Bash,", "SELECT tool, result FROM tool_calls")
}

func TestEveryKindOfLogFeedsTheLake(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	far := f.machine(noLake)
	far.reel("emit", "Far1")
	far.reel("flush", "--once")
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	between := time.Now().Format(time.RFC3339)
	far.reel("emit", "Far2")
	far.reel("flush", "--once")

	m := f.pulled("--since", between).withEngine()
	m.env = append(m.env, "REEL_UPLOAD_URL=")
	m.reel("emit", "Replaced")
	m.reel("emit", "Sandboxed", "--home", "box")
	m.reel("flush", "--once", "--only", "archive", "--spool", "box/spool")
	must(t, os.RemoveAll(m.path("home/spool")))
	m.reel("emit", "Own")
	m.reel("emit", "StillHot", "--home", "box")
	const events = "SELECT event, seq FROM events ORDER BY event"
	m.wantAnswer("Far2,2 Own,1 Replaced,1 Sandboxed,1 StillHot,2", events)
	m.env = append(m.env, "REEL_UPLOAD_URL=s3://bucket/reel")
	m.reel("pull", "-i", f.key)
	m.wantAnswer("Far1,1 Far2,2 Own,1 Replaced,1 Sandboxed,1 StillHot,2", events)
}

// documentedQueries returns the SQL blocks of the manual that are not for the user's own DuckDB.
func documentedQueries(t *testing.T) (queries []string) {
	manual, err := os.ReadFile("../../docs/reference/sql.md")
	must(t, err)
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		if !strings.Contains(block[1], "ATTACH") {
			queries = append(queries, block[1])
		}
	}
	return queries
}
