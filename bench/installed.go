package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/bench/load"
	"github.com/reel/reel/bench/report"
	"github.com/reel/reel/ring"
)

const (
	hookProgram = "reel-hook"
	// A turn has this many tool calls, and adds a line to the transcript for each of its events.
	callsInTurn = 4
	// betweenHooks is far less than an agent takes, and enough for the flusher to have seen the last event.
	betweenHooks = 5 * time.Millisecond
)

// actor plays Claude Code to the hooks that "reel install" has written.
type actor struct {
	home
	conversation
	transcript string
	commands   map[string]string // by event
}

// installedHooks times every hook of a session, beside the same commands with an empty program in the hook's place.
func installedHooks(h *harness) (rows []report.Row, err error) {
	a, err := h.newActor()
	if err != nil {
		return nil, err
	}
	events := slices.Concat([]string{"UserPromptSubmit"}, slices.Repeat([]string{"PreToolUse", "PostToolUse"}, callsInTurn), []string{"Stop"})
	own, err := ring.Open(filepath.Join(h.dir, "ring"), ring.Options{})
	if err != nil {
		return nil, err
	}
	defer own.Close()
	contenders := []contender[hookTime]{
		a.player("Reel", hookProgram, events),
		a.player("an empty Go program", "bench/empty", events),
		a.player(bareHook, "bench/bare "+own.Path(), events),
	}
	var samples [][]hookTime
	err = a.withFlusher(func(home, int) (err error) {
		samples, err = takeTurns(h.ctx, plan{warmUp: len(events), rounds: pick(h, 120, 1) * len(events)}, contenders)
		return err
	})
	if err != nil {
		return nil, err
	}
	got, err := a.reel("restore", a.session).Output()
	if err := same(got, a.text(0), err); err != nil {
		return nil, err
	}
	return installedRows(contenders, samples), nil
}

type hookTime struct {
	event string
	took  time.Duration
}

func (t hookTime) nanos() float64 { return float64(t.took) }

func installedRows(contenders []contender[hookTime], samples [][]hookTime) []report.Row {
	empty := contenders[1].name
	all := report.Row{
		Work: "each hook of a session as it is installed, with its shell and a flusher", Unit: report.Nanoseconds,
		Series: summarize(contenders, samples, hookTime.nanos),
	}
	all.Within(empty, 1.3)

	slowest := report.Row{Name: "p99", Work: "the slowest in 100 of those", Unit: report.Nanoseconds}
	for i, c := range contenders {
		series := report.Of(c.name, report.Quantile(each(samples[i], hookTime.nanos), 0.99))
		series.Reference = c.reference
		slowest.Series = append(slowest.Series, series)
	}
	slowest.Within(empty, 3)

	stops := each(samples, func(times []hookTime) []hookTime {
		return slices.DeleteFunc(slices.Clone(times), func(t hookTime) bool { return t.event != "Stop" })
	})
	stop := report.Row{
		Name: "stop", Work: "of those, the end of a turn, which captures the transcript", Unit: report.Nanoseconds,
		Series: summarize(contenders, stops, hookTime.nanos),
	}
	stop.Within(empty, 1.3)
	return []report.Row{all, slowest, stop}
}

func (h *harness) newActor() (*actor, error) {
	a := &actor{home: h.home("home"), conversation: conversation{session: "0e5a11ce-0000-4000-8000-000000000001"}, commands: map[string]string{}}
	claude := filepath.Join(h.dir, "CLAUDE_CONFIG_DIR")
	a.transcript = filepath.Join(claude, "projects", "-", a.session+".jsonl")
	install := a.reel("install", "claude")
	install.Stderr = nil // it gives advice
	if err := errors.Join(os.MkdirAll(filepath.Dir(a.transcript), 0o700), install.Run()); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(claude, "settings.json"))
	if err != nil {
		return nil, err
	}
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	if err := json.Unmarshal(text, &settings); err != nil {
		return nil, err
	}
	for event, groups := range settings.Hooks {
		a.commands[event] = groups[0].Hooks[0].Command
		if !strings.Contains(a.commands[event], "/"+hookProgram+" ") {
			return nil, fmt.Errorf("no other program can be put in the command %s", a.commands[event])
		}
	}
	return a, nil
}

// player goes round the events. Only Reel's adds to the transcript.
func (a *actor) player(name, program string, events []string) contender[hookTime] {
	played := 0
	return contender[hookTime]{name: name, reference: program != hookProgram, turn: func() (hookTime, error) {
		event := events[played%len(events)]
		played++
		if program == hookProgram {
			a.lines++
			if err := appendFile(a.transcript, a.text(a.lines-1)); err != nil {
				return hookTime{}, err
			}
		}
		time.Sleep(betweenHooks)
		took, err := timeFed(a.shell(strings.Replace(a.commands[event], "/"+hookProgram+" ", "/"+program+" ", 1)), a.payload(event))
		return hookTime{event: event, took: took}, err
	}}
}

func (a *actor) shell(command string) *exec.Cmd {
	cmd := a.command("/bin/sh", "-c", command)
	cmd.Env = append(cmd.Env, "REEL_HOME="+a.path)
	return cmd
}

func (a *actor) payload(event string) []byte {
	const format = `{"session_id":%q,"transcript_path":%q,"cwd":"/","hook_event_name":%q,"tool_name":"Bash","tool_response":%q}`
	return fmt.Appendf(nil, format, a.session, a.transcript, event, load.Text(800, 0))
}
