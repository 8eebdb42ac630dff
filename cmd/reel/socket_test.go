package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

const ownSocket = "home/spool/rpc.sock"

// postEvents returns the status and the reply, or the error.
func (m *machine) postEvents(socket, body string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", m.path(socket))
	}}}
	response, err := client.Post("http://reel/events", "application/json", strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(reply))
}

func (m *machine) awaitSocket(socket string) {
	m.t.Helper()
	m.eventually(socket, func() bool { return strings.HasPrefix(m.postEvents(socket, "[]"), "200") })
}

func (m *machine) mustPost(socket, body, want string) {
	m.t.Helper()
	if got := m.postEvents(socket, body); !strings.Contains(got, want) {
		m.t.Fatalf("the reply %.300q lacks %q", got, want)
	}
}

// socketMachine has a folder that is short enough for a socket's address, which a test's own may not be.
func socketMachine(t *testing.T, env ...string) *machine {
	dir, err := os.MkdirTemp("", "reel") //nolint:usetesting // see above
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return &machine{t: t, dir: dir, env: append(scratchEnv(dir), env...), programs: programs}
}

// documented returns the first block of code in that language on the socket's page.
func documented(t *testing.T, language string) string {
	page, err := os.ReadFile("../../docs/reference/socket.md")
	must(t, err)
	_, rest, _ := strings.Cut(string(page), "```"+language+"\n")
	code, _, _ := strings.Cut(rest, "```")
	return code
}

func (m *machine) script(program, flag, code string) (string, error) {
	cmd := exec.Command(program, flag, code)
	cmd.Dir, cmd.Env = m.dir, m.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return string(output), err
}

// outsideClient is a documented client, and code to go after it that sends exactEvents and then a reserved scope.
type outsideClient struct{ language, program, flag, probe, more string }

var outsideClients = []outsideClient{
	{"python", "/usr/bin/python3", "-c", "import avro.ipc", `
import base64, json
def wire(e):
    del e["log"]
    exact = base64.b64decode(e.pop("payload_base64", "")) or e["payload"].encode()
    return {**e, "ts": datetime.datetime.fromisoformat(e["ts"].replace("Z", "+00:00")), "payload": exact}
print(reel.request("append", {"events": [wire(json.loads(line)) for line in open("events.jsonl", "rb")], "sync": False}))
try:
    reel.request("append", {"events": [event, {**event, "scope": "reel"}], "sync": False})
except avro.errors.AvroRemoteException as e:
    print(e.args[0]["kind"], e.args[0]["message"])
`},
	{"js", "node", "-e", "require('avsc')", `
const events = fs.readFileSync('events.jsonl', 'utf8').trim().split('\n').map((line) => JSON.parse(line)).map((e) => ({
  ...e, ts: Date.parse(e.ts.slice(0, 19) + 'Z') * 1000 + Number(e.ts.slice(20, 26)),
  payload: e.payload_base64 ? Buffer.from(e.payload_base64, 'base64') : Buffer.from(e.payload),
}));
process.once('beforeExit', () => reel.append(events, false, (error, seqs) => {
  console.log(error || seqs);
  reel.append([event, {scope: 'reel'}], false, (error) => console.log(error.kind, error.message));
}));
`},
}

// exactEvents are frames 2 to 4 as replay prints them, with LOG for the log's id.
var exactEvents = `{"log":"LOG","seq":2,"ts":"2026-03-01T09:30:00.123456Z","scope":"tool","event":"Call","correlation_id":"s1","handle":"日本語 😀","actor_kind":"agent",` +
	`"dunbar_layer":-2147483648,"alarm_immediate":false,"detail":{"a":"é","b":""},"payload":"\u0000\ufffd\n","payload_base64":"AP8K"}
{"log":"LOG","seq":3,"ts":"1969-12-31T23:59:59.999999Z","scope":"tool","event":"Result","correlation_id":"s1","handle":"","actor_kind":"tool",` +
	`"dunbar_layer":150,"alarm_immediate":true,"detail":{},"payload":"` + strings.Repeat("long ", 40_000) + `"}
{"log":"LOG","seq":4,"ts":"2026-03-01T09:30:01.000001Z","scope":"","event":"","correlation_id":"","handle":"","actor_kind":"",` +
	`"dunbar_layer":0,"alarm_immediate":false,"detail":{},"payload":""}
`

func (m *machine) replaysExactEvents() {
	m.t.Helper()
	if got := m.reel("replay", "--json", "--from", "2"); strings.ReplaceAll(got, m.events()[0].Log, "LOG") != exactEvents {
		m.t.Errorf("replayed %.1500s", got)
	}
}

// start returns a machine with a flusher, and the protocol in reel.avpr.
func (c outsideClient) start(t *testing.T) *machine {
	modules, err := filepath.Abs("../../.tools/node_modules")
	must(t, err)
	m := socketMachine(t, "NODE_PATH="+cmp.Or(os.Getenv("NODE_PATH"), modules))
	_, err = m.script(c.program, c.flag, c.probe)
	need(t, "an Avro client in "+c.language, err)
	m.start("flush")
	m.write("reel.avpr", m.reel("schema"))
	m.awaitSocket(ownSocket)
	return m
}

func TestOutsideClientsAppendExactly(t *testing.T) {
	t.Parallel()
	for _, c := range outsideClients {
		t.Run(c.language, func(t *testing.T) {
			m := c.start(t)
			m.write("events.jsonl", exactEvents)
			output, err := m.script(c.program, c.flag, documented(t, c.language)+c.more)
			must(t, err)
			if !strings.HasPrefix(strings.ReplaceAll(output, " ", ""), "[1]\n[2,3,4]\nINVALIDevent2:scope") {
				t.Fatal(output)
			}
			if e := m.events()[0]; e.Event != "Deployed" || e.Payload != "v1.2" || e.Detail["env"] != "prod" || len(m.events("--since", "1h", "--scope", "ci")) != 1 {
				t.Error(e)
			}
			m.replaysExactEvents()
			m.reel("flush", "--once")
			m.replaysExactEvents()
		})
	}
}

func TestOutsideClientsWithOtherSchemas(t *testing.T) {
	t.Parallel()
	const layer = `{"name": "dunbar_layer", "type": "int", "default": 0},`
	for _, c := range outsideClients {
		t.Run(c.language, func(t *testing.T) {
			m := c.start(t)
			own, code := m.reel("schema"), documented(t, c.language)
			run := func(protocol *strings.Replacer, code string) (string, error) {
				m.write("reel.avpr", protocol.Replace(own))
				return m.script(c.program, c.flag, code)
			}
			for i, change := range [][4]string{
				{layer, "", `"dunbar_layer": 0,`, ""},
				{layer, layer + `{"name": "trace", "type": ["null", "string"], "default": null},`},
				{`"name": "handle"`, `"name": "sender", "aliases": ["handle"]`, "handle", "sender"},
			} {
				_, err := run(strings.NewReplacer(change[0], change[1]), strings.ReplaceAll(code, change[2], change[3]))
				must(t, err)
				if events := m.events(); len(events) != i+1 || events[i].Handle == "" || events[i].Payload != "v1.2" {
					t.Fatal(change, events)
				}
			}
			// avsc makes this check itself, and never shows the server's answer.
			output, err := run(strings.NewReplacer(`"type": "int"`, `"type": "long"`), code)
			if err == nil || len(m.events()) != 3 || c.language == "python" && !strings.Contains(output, "field dunbar_layer") {
				t.Error(output, err)
			}
		})
	}
}

func TestCurlAppendsAndWhatReplayPrintsIsAccepted(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("curl")
	need(t, "curl", err)
	m := socketMachine(t)
	flusher := m.start("flush")
	m.awaitSocket(ownSocket)
	output, err := m.script("sh", "-c", documented(t, "sh"))
	must(t, err)
	if output != `{"log":"`+m.events()[0].Log+`","seqs":[1]}`+"\n" {
		t.Error(output)
	}
	m.mustPost(ownSocket, exactEvents, `"seqs":[2,3,4]`)
	must(t, flusher.Process.Kill())
	_ = flusher.Wait()
	m.replaysExactEvents()

	m.start("flush")
	m.awaitSocket(ownSocket)
	m.mustPost(ownSocket, m.reel("replay", "--json"), `"seqs":[5,6,7,8]`)
}

func TestTheSocketOutrunsASmallRingAndOutlivesIt(t *testing.T) {
	t.Parallel()
	m := socketMachine(t, "REEL_RING_SIZE=64KiB")
	flusher := m.start("flush", "--spool", "sandbox")
	m.awaitSocket(ownSocket)
	batch := strings.Repeat(`{"payload":"`+strings.Repeat("x", 15_000)+`"}`, 2)
	for i := range 10 {
		m.eventually("room", func() bool {
			return strings.Contains(m.postEvents(ownSocket, batch), fmt.Sprintf("[%d,%d]", 2*i+1, 2*i+2))
		})
	}
	m.mustPost(ownSocket, batch+batch, "TOO_LARGE")

	must(t, os.Remove(m.path("home/spool/ring")))
	m.awaitSocket(ownSocket)
	m.mustPost(ownSocket, "{}", `"seqs":[1]`)
	m.awaitSocket("sandbox/rpc.sock")
	m.mustPost("sandbox/rpc.sock", "{}", `"seqs":[1]`)
	must(t, flusher.Process.Signal(syscall.SIGTERM))
	must(t, flusher.Wait())
	must(t, os.RemoveAll(m.path("sandbox")))
	if len(m.events()) != 22 || len(m.glob(ownSocket)) > 0 {
		t.Error(len(m.events()), m.glob(ownSocket))
	}
	m.reel("verify")
}

func TestAnIdleConnectionKeepsNoFlusherRunning(t *testing.T) {
	t.Parallel()
	m := socketMachine(t, "REEL_FLUSH_IDLE=3s")
	flusher := m.start("flush", "--exit-when-idle")
	m.awaitSocket(ownSocket)
	conn, err := net.DialTimeout("unix", m.path(ownSocket), time.Minute)
	must(t, err)
	defer conn.Close()
	m.mustPost(ownSocket, "{}", `"seqs":[1]`)
	must(t, flusher.Wait())
	if !m.statusHas(`"archived_seq":1`)() {
		t.Error("the event was not archived")
	}
}

func TestABlockedSocketIsReportedAndComesBack(t *testing.T) {
	t.Parallel()
	m := socketMachine(t)
	m.write(ownSocket+"/file", "")
	m.start("flush")
	m.eventually("the report", m.statusHas("no socket is served"))
	m.reel("emit", "Meanwhile", "--alarm-immediate")
	m.eventually("the archive", m.statusHas(`"archived_seq":1`))
	must(t, os.Rename(m.path(ownSocket), m.path("away")))
	m.awaitSocket(ownSocket)
	m.reel("status")
	must(t, os.Remove(m.path(ownSocket)))
	m.awaitSocket(ownSocket)
	m.fails("already running", "flush")
	m.mustPost(ownSocket, "{}", `"seqs":[2]`)
}

func TestAHomeThatIsTooDeepForASocket(t *testing.T) {
	t.Parallel()
	m := socketMachine(t)
	home := m.path(strings.Repeat("deep/", 40))
	m.env = append(m.env, "REEL_HOME="+home)
	m.start("flush")
	if runtime.GOOS != "linux" {
		m.eventually("the report", m.statusHas("shorter path"))
		return
	}
	must(t, os.Symlink(home, m.path("home")))
	m.awaitSocket(ownSocket)
	m.mustPost(ownSocket, "{}", `"seqs":[1]`)
	m.reel("status")
}
