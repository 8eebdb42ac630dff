package install

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/agent"
)

func TestGeminisSandboxIsFollowedOnMacOS(t *testing.T) {
	r := Installation{Agent: agent.Gemini.Name, Dir: "/nowhere/.gemini"}
	if got := r.agentFolders("darwin"); !slices.Equal(got, []string{"/nowhere/.gemini/tmp", "/nowhere/.cache/.gemini/tmp"}) {
		t.Error("on macOS:", got)
	}
	if got := r.agentFolders("linux"); len(got) != 1 {
		t.Error("on Linux:", got)
	}
}

func TestALinkIsAProblemUntilItsTargetIsFollowed(t *testing.T) {
	user, h := becomeUser(t)
	installClaude(t, h)
	must(t, os.MkdirAll(user+"/.claude/projects", 0o700))
	must(t, os.Mkdir(user+"/shared", 0o700))
	must(t, os.WriteFile(user+"/shared/s.jsonl", nil, 0o600))
	must(t, os.Symlink(user+"/shared", user+"/.claude/projects/p"))
	settings, err := h.Settings()
	must(t, err)
	problems := CheckLinks(h, settings)
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), "reel install claude --follow") {
		t.Error("got", problems)
	}
	settings.Transcripts.Folders = append(settings.Transcripts.Folders, user+"/shared")
	problems = CheckLinks(h, settings)
	if len(problems) > 0 {
		t.Error("once it is followed:", problems)
	}
}
