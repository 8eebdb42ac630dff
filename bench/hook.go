package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/reel/reel/bench/load"
	"github.com/reel/reel/bench/report"
	"github.com/reel/reel/ring"
)

const bareHook = "one that only appends"

func hookInEmptyHome(h *harness) ([]report.Row, error) {
	rows, err := h.hookRows("the hook process, 1 KiB, in an empty home", h.home("home"), h.hookPeers())
	if err == nil {
		rows[0].Charted = true
	}
	return rows, err
}

func hookWithHistory(h *harness) ([]report.Row, error) {
	long, err := h.homeWithHistory(10)
	if err != nil {
		return nil, err
	}
	rows, err := h.hookRows("the hook process, 1 KiB, with "+h.historySize(10)+" of history", long, nil)
	// Other rows use this home, and expect its ring to be empty.
	return rows, errors.Join(err, long.do("flush", "--once", "--only", "archive"))
}

func (h *harness) hookRows(work string, in home, peers []timed) ([]report.Row, error) {
	session := fmt.Sprint("hooks-", time.Now().UnixNano()) // a kept home has the events of earlier runs
	reel := recorder("Reel", toolEvent(session), func() *exec.Cmd { return in.program("reel-hook") },
		func() ([]byte, error) { return in.reel("replay", "--raw", "--session", session).Output() })
	if err := in.do("emit", "Started"); err != nil {
		return nil, err
	}
	// An install leaves settings, which each hook looks through for exclusions.
	if err := os.WriteFile(filepath.Join(in.path, "config.toml"), []byte("[transcripts]\nfolders = []\n"), 0o600); err != nil {
		return nil, err
	}
	r, err := ring.Open(filepath.Join(in.path, "spool", "ring"), ring.Options{MustExist: true})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	reel.turn = after(r.Sync, reel.turn) // as a flusher would, so that each hook meets clean pages
	empty := timed{name: "an empty Go program", reference: true, turn: func() (time.Duration, error) {
		return timeFed(in.program("bench/empty"), toolEvent(session))
	}}
	own, err := ring.Open(filepath.Join(h.dir, "ring"), ring.Options{})
	if err != nil {
		return nil, err
	}
	defer own.Close()
	bare := timed{name: bareHook, reference: true, turn: after(own.Sync, func() (time.Duration, error) {
		return timeFed(in.program("bench/bare", own.Path()), toolEvent(session))
	})}
	p := plan{warmUp: pick(h, 5, 1), rounds: pick(h, 1000, 3), budget: 5 * time.Second}
	row, err := h.timeRow(work, p, append([]timed{reel, empty, bare}, peers...)...)
	row.Within(empty.name, 1.15)
	return []report.Row{row}, err
}

// toolEvent is a line of 1 KiB, as Claude Code gives a hook after a tool call.
func toolEvent(session string) []byte {
	start := `{"session_id":"` + session + `","transcript_path":"/none","cwd":"/","hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":"`
	return slices.Concat([]byte(start), bytes.TrimSpace(load.Text(1<<10-len(start)-2, 0)), []byte("\"}\n"))
}

// recorder is a hook that must end up holding the event once for each time that it ran.
func recorder(name string, event []byte, start func() *exec.Cmd, recorded func() ([]byte, error)) timed {
	runs := 0
	return timed{
		name: name,
		turn: func() (time.Duration, error) {
			runs++
			return timeFed(start(), event)
		},
		check: func() error {
			got, err := recorded()
			return same(got, bytes.Repeat(event, runs), err)
		},
	}
}

// same fails unless got was read without error, and is what was wanted.
func same(got, want []byte, err error) error {
	if err == nil && !bytes.Equal(got, want) {
		return errReadBack
	}
	return err
}

// timeFed times a process that finds its whole input in a pipe.
func timeFed(cmd *exec.Cmd, input []byte) (time.Duration, error) {
	output, feed, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer output.Close()
	_, err = feed.Write(input)
	err = errors.Join(err, feed.Close())
	if err != nil {
		return 0, err
	}
	cmd.Stdin = output
	if cmd.Stdout == nil {
		cmd.Stdout = os.Stderr
	}
	return timeRun(cmd)
}
