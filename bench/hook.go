package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/reel/reel/ring"
)

// hookRow times whole processes, from start to exit, each given 1 KiB on a pipe.
func hookRow(dir, hook, empty string) (row, error) {
	const warmUp, rounds = 50, 1000
	const start = `{"session_id":"bench","transcript_path":"/none","cwd":"/","hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":"`
	payload := start + strings.Repeat("x", 1024-len(start)-2) + `"}`
	home := filepath.Join(dir, "home")
	process := func(program string) contender {
		return func() (time.Duration, error) {
			input, feed, err := os.Pipe()
			if err != nil {
				return 0, err
			}
			defer input.Close()
			defer feed.Close()
			if _, err := feed.WriteString(payload); err != nil {
				return 0, err
			}
			cmd := exec.Command(program)
			cmd.Stdin, cmd.Env = input, []string{"HOME=" + dir, "REEL_HOME=" + home}
			began := time.Now()
			err = cmd.Run()
			return time.Since(began), err
		}
	}
	r := row{work: "hook process, 1 KiB", peerName: "empty Go program"}
	if err := r.measure(warmUp, rounds, process(hook), process(empty)); err != nil {
		return r, err
	}
	recorded, err := ring.Open(filepath.Join(home, "spool", "ring"), ring.Options{MustExist: true})
	if err != nil {
		return r, err
	}
	defer recorded.Close()
	if good, err := recorded.Verify(); err != nil || good != warmUp+rounds {
		return r, fmt.Errorf("the hook recorded %d of %d events: %w", good, warmUp+rounds, err)
	}
	return r, nil
}
