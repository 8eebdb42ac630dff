package install

import (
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

	sessionEnd = "SessionEnd"
	// hookName is what an agent that names its hooks shows, and turns them off by.
	hookName = "reel"
)

// contract is how one agent takes hooks.
type contract struct {
	title string
	// file is in the agent's folder, or in its folder in a project.
	file     string
	comments bool
	// events leaves out those that fire for each chunk, and WorktreeCreate, whose hook replaces git.
	events      []string
	timeoutUnit time.Duration
	named       bool
	// awaitsEnd is true if the agent waits for the hook at a session's end.
	awaitsEnd bool
	// shell is the agent's, with the flags that come before a command.
	shell func() []string
	// next is what the user must still do.
	next string
}

var contracts = map[agent.Name]contract{
	agent.Claude: {
		title: "Claude Code", file: "settings.json", timeoutUnit: time.Second, awaitsEnd: true,
		events: []string{
			"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStart", "SubagentStop",
			"Stop", "StopFailure", "PreCompact", "PostCompact", sessionEnd,
		},
		shell: func() []string { return []string{"sh", "-c"} },
	},
	agent.Codex: {
		title: "Codex", file: "hooks.json", timeoutUnit: time.Second, awaitsEnd: true,
		events: []string{
			"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "SubagentStop",
			"Stop", "PreCompact", "PostCompact", sessionEnd,
		},
		shell: userShell,
		next:  "Start Codex and trust the new hooks in /hooks. It skips them until you do.",
	},
	agent.Gemini: {
		title: "Gemini CLI", file: "settings.json", comments: true, timeoutUnit: time.Millisecond, named: true,
		events: []string{"SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "PreCompress", sessionEnd},
		shell:  func() []string { return []string{"bash", "-c"} },
		next:   "Restart Gemini CLI if it is running. It runs hooks only in folders that you trust.",
	},
}
