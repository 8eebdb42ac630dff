package e2e

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
)

const (
	arrowUp   = "\x1b[A"
	arrowDown = "\x1b[B"
	endOfLine = "\x05" // Ctrl-E
	eraseLine = "\x15" // Ctrl-U
)

const (
	screenPatience = 40 * time.Second
	keyInterval    = 150 * time.Millisecond
)

var escapePattern = regexp.MustCompile(`\x1b\[[0-9;?<>]*[a-zA-Z]`)

// A terminal runs a program that has no other way to do what a test needs.
type terminal struct {
	m    *machine
	cmd  *exec.Cmd
	file *os.File
	// gaveUp is true once the program has not shown what was awaited.
	gaveUp bool

	mu      sync.Mutex
	printed []byte
}

func startInTerminal(m *machine, words ...string) *terminal {
	t := &terminal{m: m, cmd: m.command(words...)}
	t.cmd.SysProcAttr = nil // pty starts a session, which is a process group too
	file, err := pty.StartWithSize(t.cmd, &pty.Winsize{Cols: 120, Rows: 50})
	m.must(err)
	t.file = file
	go io.Copy(t, file) //nolint:errcheck // it ends with an error when the program does
	return t
}

func (t *terminal) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.printed = append(t.printed, text...)
	return len(text), nil
}

// text returns all that the program has printed, without escapes.
func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(escapePattern.ReplaceAll(t.printed, nil))
}

func (t *terminal) has(text string) bool { return strings.Contains(t.text(), text) }

// await gives up on the terminal, and not on the test. All later keys and waits then do nothing.
func (t *terminal) await(text string) { t.pressUntil("", func() bool { return t.has(text) }) }

func (t *terminal) press(keys string) {
	if !t.gaveUp {
		_, err := t.file.WriteString(keys)
		t.gaveUp = err != nil
	}
}

// pressUntil repeats a key, since a dialog may be drawn before it listens. One press too many must do no harm.
func (t *terminal) pressUntil(key string, done func() bool) {
	deadline := time.Now().Add(screenPatience)
	for !t.gaveUp && !done() {
		t.press(key)
		time.Sleep(keyInterval)
		t.gaveUp = t.gaveUp || time.Now().After(deadline)
	}
}

func (t *terminal) kill() {
	_ = t.cmd.Cancel() // it may have ended
	_ = t.cmd.Wait()
	t.file.Close()
	if t.gaveUp {
		t.m.Log("the terminal showed:\n", t.text())
	}
}
