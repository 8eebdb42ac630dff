// Command reel records, flushes, replays and restores coding agents' sessions.
//
// It exits 0 when all is well, 1 when it found a problem or failed, and 2 on a
// usage error. Results go to stdout, and all else to stderr.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"

	"github.com/reel/reel/internal/plain"
)

const (
	exitProblem = 1
	exitUsage   = 2
)

type commands struct {
	Home string `placeholder:"DIR" help:"Reel's folder. The default is $$REEL_HOME, or the platform's data folder."`

	Install   installCommand   `cmd:"" help:"Record an agent from now on, and import its history."`
	Uninstall uninstallCommand `cmd:"" help:"Take Reel's hooks out of an agent's settings."`
	Emit      emitCommand      `cmd:"" help:"Append an event and print its sequence number."`
	Import    importCommand    `cmd:"" help:"Capture what is new in transcript files and folders."`
	Flush     flushCommand     `cmd:"" help:"Move frames from the ring to the sinks."`
	Replay    replayCommand    `cmd:"" help:"Print frames, archived or hot."`
	Status    statusCommand    `cmd:"" help:"Show fill, lag, and anything waiting, set aside or lost."`
	Verify    verifyCommand    `cmd:"" help:"Check every checksum of the ring and the archive."`
	Recover   recoverCommand   `cmd:"" help:"Salvage the frames of a ring whose header is damaged."`
	Sessions  sessionsCommand  `cmd:"" help:"List the recorded sessions."`
	Show      showCommand      `cmd:"" help:"Print a session's conversation as text, Markdown or a web page."`
	Search    searchCommand    `cmd:"" help:"Find text in the prompts, replies and tool calls of all sessions."`
	Restore   restoreCommand   `cmd:"" help:"Write transcripts back, byte for byte."`
	Check     checkCommand     `cmd:"" help:"Find what would stop a session from resuming."`
	Repair    repairCommand    `cmd:"" help:"Mend a transcript, from the recorded copy where there is one."`
	Epitaphs  epitaphsCommand  `cmd:"" help:"List and print compaction summaries."`
	Handoff   handoffCommand   `cmd:"" help:"Write what a session has done since its last handoff, as Markdown."`
	Query     queryCommand     `cmd:"" help:"Answer a SQL query about all that is recorded."`
	Lake      lakeCommand      `cmd:"" help:"List the lake's snapshots, or compact, expire or rebuild it."`
	Keygen    keygenCommand    `cmd:"" help:"Make a secret key for uploads, and print its recipient."`
	Pull      pullCommand      `cmd:"" help:"Fetch, verify and decrypt what is new in the bucket."`
	Doctor    doctorCommand    `cmd:"" help:"Prove that hooks and the upload work, and look for silent loss."`
}

func main() { os.Exit(run(os.Args[1:])) }

func run(arguments []string) int {
	var cli commands
	parser := kong.Must(&cli, kong.Name("reel"), kong.Description("A flight recorder for coding agents."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}), verbatimStrings)
	command, err := parser.Parse(arguments)
	if err != nil {
		fmt.Fprintf(os.Stderr, "reel: %s\nRun \"reel --help\" for usage. An argument that starts with - goes after --.\n", plain.Text(err.Error()))
		return exitUsage
	}
	a, err := newApp(cli.Home)
	if err == nil {
		err = command.Run(a)
	}
	if err != nil && !errors.Is(err, errSaid) {
		a.warn(err)
	}
	if err != nil || a.troubled.Load() {
		return exitProblem
	}
	return 0
}
