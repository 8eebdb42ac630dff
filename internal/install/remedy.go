package install

import (
	"strings"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/term"
)

// again returns the command that repeats the install, with any further flags.
func (r *Installation) again(flags ...string) string {
	switch {
	case r.Command.Overflow:
		flags = append(flags, "--writer-only", "--overflow")
	case r.Command.WriterOnly:
		flags = append(flags, "--writer-only")
	case r.NoHistory:
		flags = append(flags, "--no-import")
	}
	return r.commandLine("install", flags...)
}

// commandLine returns, in quotes, a command of reel's that acts on this very
// install when it is run with this process's variables.
func (r *Installation) commandLine(verb string, flags ...string) string {
	var words []string
	dir, _ := r.agent().Dir()
	isMovedByVariable := dir != r.Dir && r.agent().HomeVariable != ""
	if isMovedByVariable && r.Project == "" && !r.leftBehind() {
		words = append(words, r.dirVariable())
	}
	words = append(words, "reel", verb, r.Agent)
	words = append(words, flags...)
	if found, _ := config.FindHome(""); found != r.home {
		words = append(words, "--home", term.ShellQuote(string(r.home)))
	}
	if r.Project == "" {
		return `"` + strings.Join(words, " ") + `"`
	}
	return `"` + strings.Join(words, " ") + ` --project" in ` + r.Project
}

// dirVariable returns the assignment that leads the agent, and an install, to the record's folder.
func (r *Installation) dirVariable() string {
	return r.agent().HomeVariable + "=" + term.ShellQuote(r.agent().VariableFor(r.Dir))
}
