package main

import (
	"os"
	"runtime/debug"

	"golang.org/x/term"
)

const usage = `Usage: reel-hook [--agent NAME] [--flush] [--drain DURATION] [--overflow] [--home DIR]

Records the JSON that a coding agent writes to its stdin. Agents run it:
"reel install AGENT" sets that up, and "reel doctor" checks that it works.

  --agent NAME      The agent that runs it. Without this, the payload must tell.
  --flush           Start a flusher if none runs.
  --drain DURATION  The same, then wait this long at most for the sinks.
  --overflow        Write a file, and stay off the ring.
  --home DIR        Use this folder, and not $REEL_HOME or the usual one.
`

// runByPerson reports whether the hook was asked about itself, or has no agent on its stdin.
func runByPerson(arguments []string) bool {
	for i, argument := range arguments {
		namesHome := i > 0 && arguments[i-1] == "--home"
		if argument == "--help" || argument == "--version" || argument == "-h" && !namesHome {
			return true
		}
	}
	return term.IsTerminal(0)
}

func printUsage() {
	version := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	_, _ = os.Stdout.WriteString("reel-hook " + version + "\n\n" + usage)
}
