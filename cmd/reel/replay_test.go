package main

import (
	"bufio"
	"errors"
	"strings"
	"syscall"
	"testing"
)

func TestALiveViewOpensWithTheLatestFrames(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("lines", strings.Repeat("old\n", 10)+strings.Repeat("recent\n", recentFrames))
	m.reel("emit", "Line", "--lines", "--payload", "lines")
	follower := m.command("reel", "replay", "--follow")
	output, err := follower.StdoutPipe()
	must(t, errors.Join(err, follower.Start()))
	t.Cleanup(func() { _ = follower.Process.Kill() })
	lines := bufio.NewScanner(output)
	expect := func(ending string) {
		if !lines.Scan() || !strings.HasSuffix(lines.Text(), ending) {
			t.Fatalf("got %q, want %q", lines.Text(), ending)
		}
	}
	for range recentFrames {
		expect("recent")
	}
	m.hookEvent("s", "UserPromptSubmit", `"prompt":"Live."`)
	expect("user          Live.")
	must(t, errors.Join(follower.Process.Signal(syscall.SIGINT), follower.Wait()))
}
