package install

import (
	"cmp"
	"os"
	"time"

	"github.com/reel/reel/internal/agent"
)

const (
	// hookTimeout outlasts the hook's own limit, so the agent never has to use it.
	hookTimeout = 10 * time.Second
	// endTimeout is the most that Codex allows at a session's end, and raises Claude Code's 1.5 s.
	endTimeout = 3 * time.Second
	// endDrain leaves time for a login shell. The hook has its event safe within half of it.
	endDrain = 2 * time.Second
)

// contract is how one agent takes hooks.
type contract struct {
	*agent.Hooks
	agent string
}

func contractOf(a *agent.Agent) contract { return contract{Hooks: a.Hooks, agent: a.Name} }

// shell leaves out any -l that the agent gives it, since a profile may do anything.
func (c contract) shell() string { return cmp.Or(c.Shell, os.Getenv("SHELL"), "sh") }
