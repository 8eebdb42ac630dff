package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os/exec"

	"github.com/tidwall/gjson"
)

// An appServer is a running "codex app-server", through which Codex's own terminal and editors work.
// It speaks JSON-RPC, one message to a line.
type appServer struct {
	m      *machine
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
	stderr bytes.Buffer

	lastID     int
	endedTurns int // those that awaitTurn has not yet taken
}

func startAppServer(m *machine) *appServer {
	s := &appServer{m: m, cmd: m.command("codex", "app-server")}
	s.cmd.Stderr = &s.stderr
	stdin, err := s.cmd.StdinPipe()
	m.must(err)
	stdout, err := s.cmd.StdoutPipe()
	m.must(err)
	s.stdin = stdin
	s.stdout = bufio.NewReader(stdout)
	m.must(s.cmd.Start())

	s.call("initialize", object{"clientInfo": object{"name": "e2e", "version": "1"}, "capabilities": object{"experimentalApi": true}})
	fmt.Fprintln(s.stdin, toJSON(object{"method": "initialized"}))
	return s
}

// call returns the result of a request that must succeed.
func (s *appServer) call(method string, params object) gjson.Result {
	s.m.Helper()
	s.lastID++
	fmt.Fprintln(s.stdin, toJSON(object{"id": s.lastID, "method": method, "params": params}))
	for {
		message := s.read()
		isResponse := !message.Get("method").Exists()
		if !isResponse {
			continue
		}
		if failure := message.Get("error"); failure.Exists() {
			s.m.Fatalf("%s: %s", method, failure.Raw)
		}
		return message.Get("result")
	}
}

// say runs a whole turn.
func (s *appServer) say(session, prompt string) {
	s.call("turn/start", object{"threadId": session, "input": []object{{"type": "text", "text": mark(prompt)}}})
	s.awaitTurn()
}

func (s *appServer) awaitTurn() {
	for s.endedTurns == 0 {
		s.read()
	}
	s.endedTurns--
}

func (s *appServer) read() gjson.Result {
	line, err := s.stdout.ReadString('\n')
	if err != nil {
		s.m.Fatalf("codex app-server ended: %v\n%s", s.cmd.Wait(), &s.stderr)
	}
	message := gjson.Parse(line)
	if message.Get("method").Str == "turn/completed" {
		s.endedTurns++
	}
	return message
}

func (s *appServer) stop() {
	s.stdin.Close()
	_, _ = io.Copy(io.Discard, s.stdout) // Wait reports what went wrong
	if err := s.cmd.Wait(); err != nil {
		s.m.Errorf("codex app-server: %v\n%s", err, &s.stderr)
	}
}
