package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	must(t, kong.Visit(newParser(&commands{}).Model, func(v kong.Visitable, next kong.Next) error {
		command, ok := v.(*kong.Node)
		if !ok || command.Type != kong.CommandNode {
			return next(nil)
		}
		lines := regexp.MustCompile(`(?m)^  reel ([^>|\n]*)`).FindAllStringSubmatch(command.Detail, -1)
		if len(lines) == 0 {
			t.Error(command.FullPath(), "has no example")
		}
		for _, line := range lines {
			if _, err := newParser(&commands{}).Parse(regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(line[1], -1)); err != nil {
				t.Errorf("%s: %v", line[0], err)
			}
		}
		return next(nil)
	}))
}

func TestAClosedPipeEndsEveryReaderQuietly(t *testing.T) {
	t.Parallel()
	m := newMachine(t).withEngine()
	m.hook(`{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"hello"}`)
	for _, arguments := range [][]string{{"replay", "--follow"}, {"sessions"}, {"show", "s"}, {"search", "hello"}, {"status"}, {"query", "FROM events"}, {"--help"}} {
		reader, writer, err := os.Pipe()
		must(t, err)
		reader.Close()
		var stderr strings.Builder
		cmd := m.command("reel", arguments...)
		cmd.Stdout, cmd.Stderr = writer, &stderr
		_ = cmd.Run()
		if stderr.Len() > 0 {
			t.Errorf("reel %v says %s", arguments, &stderr)
		}
		writer.Close()
	}
}
