package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// programs is the folder with reel and reel-hook, built as users build them.
var programs string

func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.parallel").Value.String() == strconv.Itoa(runtime.GOMAXPROCS(0)) {
		// Most tests here wait for a process, a disk or a flusher's timer, so one for each core would leave the cores idle.
		_ = flag.Set("test.parallel", strconv.Itoa(4*runtime.GOMAXPROCS(0)))
	}
	programs = os.Getenv("REEL_TEST_PROGRAMS")
	if programs != "" { // a test has run itself again
		m.Run()
		return
	}
	programs = must1(os.MkdirTemp("", "reel-programs"))
	defer os.RemoveAll(programs)
	if err := buildPrograms(programs, "CGO_ENABLED=0", "reel", "reel-hook"); err != nil {
		panic(err)
	}
	m.Run()
}

// buildPrograms puts programs of cmd/ in a folder. They go by way of bin/test, where Go links them again only after a change.
func buildPrograms(dir, cgo string, names ...string) error {
	return buildVariant(dir, "plain", cgo, nil, names...)
}

// buildVariant is buildPrograms with more flags for go build.
func buildVariant(dir, variant, cgo string, flags []string, names ...string) error {
	linked := "../../bin/test/" + variant + "/"
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s", "-o", linked)
	build.Args = append(build.Args, flags...)
	build.Env = append(os.Environ(), cgo)
	for _, name := range names {
		build.Args = append(build.Args, "../"+name)
	}
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w", output, err)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// Another process makes the copies. A child that this one forked while it was writing would keep them from running.
	// With large writes, Linux caches a file in large pages, which spares each run a sixth of its page faults.
	for _, name := range names {
		path := filepath.Join(dir, name)
		if output, err := exec.Command("dd", "if="+linked+name, "of="+path, "bs=16777216").CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w", output, err)
		}
		if err := os.Chmod(path, 0o755); err != nil {
			return err
		}
	}
	return nil
}

// noLake is for a test that starts many flushers and is not about the lake, which is half of what a short flush costs.
const noLake = "REEL_LAKE_ENABLED=false"

func scratchEnv(dir string) []string {
	return []string{
		"HOME=" + dir, "REEL_HOME=" + dir + "/home", "CLAUDE_CONFIG_DIR=" + dir + "/claude", "CODEX_HOME=" + dir + "/codex",
		"PATH=" + programs + ":" + os.Getenv("PATH"), "TZ=UTC",
		"GOGC=400", // the tests start thousands of short processes, which need not collect so eagerly
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need skips a test that lacks something, except in CI.
func need(t testing.TB, what string, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("needs %s: %v", what, err)
	} else if err != nil {
		t.Skipf("needs %s: %v", what, err)
	}
}

func publicData(t *testing.T, folder string) fs.FS {
	dir := filepath.Join(cmp.Or(os.Getenv("REEL_TESTDATA"), "../../../shared"), folder)
	_, err := os.Stat(dir)
	need(t, "the public transcripts in REEL_TESTDATA", err)
	return os.DirFS(dir)
}

// machine is a scratch folder in which the programs run.
type machine struct {
	t        *testing.T
	dir      string
	env      []string
	programs string
}

func newMachine(t *testing.T, env ...string) *machine {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return &machine{t: t, dir: dir, env: append(scratchEnv(dir), env...), programs: programs}
}

func (m *machine) path(name string) string { return filepath.Join(m.dir, name) }

func (m *machine) write(name, content string) {
	must(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
	must(m.t, os.WriteFile(m.path(name), []byte(content), 0o600))
}

func (m *machine) glob(pattern string) []string {
	paths, _ := filepath.Glob(m.path(pattern))
	return paths
}

func (m *machine) command(program string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(m.programs, program), arguments...)
	cmd.Dir, cmd.Env = m.dir, m.env
	return cmd
}

func (m *machine) try(arguments ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	cmd := m.command("reel", arguments...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run()
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func (m *machine) reel(arguments ...string) string {
	m.t.Helper()
	stdout, stderr, status := m.try(arguments...)
	if status != 0 {
		m.t.Fatalf("reel %v: status %d: %.500s%s", arguments, status, stdout, stderr)
	}
	return stdout
}

func (m *machine) fails(want string, arguments ...string) {
	m.t.Helper()
	if stdout, stderr, status := m.try(arguments...); status != 1 || !strings.Contains(stdout+stderr, want) {
		m.t.Fatalf("reel %v: status %d, want 1 and %q: %.2000s%s", arguments, status, want, stdout, stderr)
	}
}

// hook fails the test unless the hook is silent and exits 0.
func (m *machine) hook(input string, arguments ...string) {
	m.t.Helper()
	cmd := m.command("reel-hook", arguments...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 {
		m.t.Errorf("the hook said %q, %v", output, err)
	}
}

func (m *machine) start(arguments ...string) *exec.Cmd {
	cmd := m.command("reel", arguments...)
	must(m.t, cmd.Start())
	m.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd
}

func (m *machine) eventually(what string, done func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("never saw %s", what)
		}
	}
}

func (m *machine) statusHas(text string) func() bool {
	return func() bool {
		stdout, _, _ := m.try("status", "--json")
		return strings.Contains(stdout, text)
	}
}

type event struct {
	Log, Scope, Event, Handle, Payload string
	Seq                                uint64
	Session                            string `json:"correlation_id"`
	Alarm                              bool   `json:"alarm_immediate"`
	Exact                              []byte `json:"payload_base64"`
	Detail                             map[string]string
}

func (e event) bytes() string { return cmp.Or(string(e.Exact), e.Payload) }

func (m *machine) events(arguments ...string) []event {
	m.t.Helper()
	return decodeLines[event](m.t, m.reel(append([]string{"replay", "--json"}, arguments...)...))
}

func decodeLines[T any](t *testing.T, text string) (values []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		var value T
		must(t, json.Unmarshal([]byte(line), &value))
		values = append(values, value)
	}
	return values
}

func flip(t *testing.T, path, text string) {
	t.Helper()
	must(t, flipBit(path, text))
}

// flipBit changes one bit of the file, at the first place that has the text.
func flipBit(path, text string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	at := bytes.Index(content, []byte(text))
	if at < 0 {
		return fmt.Errorf("%s lacks %q", path, text)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteAt([]byte{text[0] ^ 1}, int64(at))
	return err
}
