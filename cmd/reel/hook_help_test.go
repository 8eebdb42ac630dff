package main

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/term"
)

func TestTheHookExplainsItselfToAPerson(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--help", "-h", "--version", "a terminal"} {
		t.Run(flag, func(t *testing.T) {
			m := newMachine(t)
			cmd := m.command("reel-hook", "--flush", flag)
			if flag == "a terminal" {
				terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
				need(t, "a terminal", err)
				defer terminal.Close()
				if !term.IsTerminal(int(terminal.Fd())) {
					t.Skip("this system's /dev/ptmx is no terminal until its other end is open")
				}
				cmd = m.command("reel-hook")
				cmd.Stdin = terminal
			}
			output, err := cmd.Output()
			if err != nil || !strings.Contains(string(output), "Usage: reel-hook") || len(m.glob("*")) > 0 {
				t.Errorf("it said %q, %v, and made %v", output, err, m.glob("*"))
			}
		})
	}
}

func TestAHomeNamedLikeAFlagStillRecords(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=64KiB")
	m.hook(`{"hook_event_name":"Stop"}`, "--home", "-h")
	if len(m.events("--home", m.path("-h"))) != 1 {
		t.Error("the event is not recorded")
	}
}
