package socket

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/avro"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/ring"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shortDir is short enough for a socket's address, which a test's own folder may not be.
func shortDir(t testing.TB) string {
	dir := must(os.MkdirTemp("", "rpc")) //nolint:usetesting // see above
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// rig is a server with a ring that nothing drains.
type rig struct {
	*server
	t    testing.TB
	path string
	// full gets a value when a call finds the ring full.
	full chan struct{}
	stop func()
}

func newRig(t testing.TB, ringBytes int64) *rig {
	dir := shortDir(t)
	r := &rig{t: t, path: filepath.Join(dir, SocketName), full: make(chan struct{}, 1)}
	r.server = newServer(Log{
		ID: "log", Ring: must(ring.Open(filepath.Join(dir, "ring"), ring.Options{SizeBytes: ringBytes})), Warn: func(err error) { t.Error(err) },
		MakeRoom: func() {
			select {
			case r.full <- struct{}{}:
			default:
			}
		},
	})
	r.patience = time.Hour // what a test does not shorten must not depend on it
	t.Cleanup(func() { r.Ring.Close() })
	return r
}

func (r *rig) start() *rig {
	socket := must(Listen(filepath.Dir(r.path)))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- r.serve(ctx, socket) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		check(r.t, <-ended)
	})
	r.t.Cleanup(r.stop)
	return r
}

func (r *rig) events() []codec.Event { return r.eventsFrom(must(r.Ring.Stats()).First) }

func (r *rig) eventsFrom(seq uint64) (events []codec.Event) {
	for reader := r.Ring.NewReader(seq); ; {
		frame, err := reader.Next()
		if err != nil {
			return events
		}
		e := must(codec.Decode(bytes.Clone(frame.Payload)))
		e.Seq = frame.Seq
		events = append(events, e)
	}
}

// send opens a connection and writes to it.
func (r *rig) send(text string) *net.UnixConn {
	conn := must(net.DialUnix("unix", nil, &net.UnixAddr{Name: r.path}))
	r.t.Cleanup(func() { conn.Close() })
	must(io.WriteString(conn, text))
	return conn
}

func head(path string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: reel\r\nContent-Length: %d\r\n\r\n", path, length)
}

func post(path, body string) string { return head(path, len(body)) + body }

// receive returns the status and the body.
func receive(conn net.Conn) string {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return "no reply"
	}
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(must(io.ReadAll(response.Body)))))
}

func (r *rig) post(body string) string {
	conn := r.send(post("/events", body))
	defer conn.Close()
	return receive(conn)
}

func want(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%.600q lacks %q", got, part)
		}
	}
}

func long(n int64) []byte { return binary.AppendVarint(nil, n) }

func text(s string) []byte { return append(long(int64(len(s))), s...) }

// callOf is a framed call that knows the server's hash. With no protocol, it gives only the client's hash.
func callOf(clientHash hash, protocol, message string, parameters []byte) []byte {
	declared, own := long(0), serverHash()
	if protocol != "" {
		declared = append(long(1), text(protocol)...)
	}
	return frame(slices.Concat(clientHash[:], declared, own[:], long(0), long(0), text(message), parameters))
}

func appendCall(protocol string, parameters ...[]byte) []byte {
	return callOf(hashOf(protocol), protocol, "append", slices.Concat(parameters...))
}

// protocolWith declares types, of which the events are the one named Event.
func protocolWith(types ...string) string {
	return `{"protocol": "Mine", "namespace": "mine", "types": [` + strings.Join(types, ",") + `], "messages": {"append":
		{"request": [{"name": "events", "type": {"type": "array", "items": "Event"}}], "response": {"type": "array", "items": "long"}}}}`
}

func record(name, fields string) string {
	return fmt.Sprintf(`{"type": "record", "name": %q, "fields": [%s]}`, name, fields)
}

// oneEvent is a call with one event of these fields.
func oneEvent(fields string, values ...[]byte) []byte {
	return appendCall(protocolWith(record("Event", fields)), long(1), slices.Concat(values...), long(0))
}

// ownErrors is the union of errors as the protocol file has it, and not as the server writes it.
var ownErrors = sync.OnceValue(func() *avro.Schema {
	var declared struct{ Types []json.RawMessage }
	if err := json.Unmarshal([]byte(protocol), &declared); err != nil {
		panic(err)
	}
	return avro.MustParse(`["string",` + strings.Replace(string(declared.Types[2]), `"ErrorKind"`, string(declared.Types[1]), 1) + `]`)
})

// call returns the handshake's match, and then the result or the error.
func (r *rig) call(body []byte) string {
	return describe(r.answerAvro(context.Background(), request{body: bytes.Clone(body)}).body)
}

func describe(framed []byte) string {
	var answer response
	rest := must(responseHead().Decode(must(unframe(framed)), &answer))
	var value any
	if answer.Failed {
		rest = must(ownErrors().Decode(rest, &value))
	} else if len(rest) > 0 {
		rest = must(resultSchema().Decode(rest, &value))
	}
	if len(rest) > 0 || (answer.Match == "BOTH") != (answer.ServerProtocol == nil) {
		panic("the response is malformed")
	}
	return fmt.Sprint(answer.Match, " ", value)
}
