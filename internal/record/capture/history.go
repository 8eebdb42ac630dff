package capture

import (
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/record/exclude"
)

// IsPromptHistory reports whether path is a file in which an agent lists the prompts
// or the names of all sessions. Its lines name sessions, but it belongs to none.
func IsPromptHistory(path string) bool {
	return exclude.IsShared(path) && RoleOf(path) == transcript.MainFile
}

// unfilePromptHistory corrects the checkpoint of an earlier release, which filed a
// prompt history under a session. The file is recorded again, so that it is whole without that session's frames.
func (r *run) unfilePromptHistory() {
	if r.state.Label.Session == "" || !IsPromptHistory(r.source.Path) {
		return
	}
	r.state.Label = r.source.identify(r.state.Label)
	r.startOver()
}
