package capture

import "github.com/reel/reel/internal/agent"

// unfilePromptHistory corrects the checkpoint of an earlier release, which filed a
// prompt history under a session. The file is recorded again, so that it is whole without that session's frames.
func (r *run) unfilePromptHistory() {
	if r.state.Label.Session == "" || !agent.IsPromptHistory(r.source.Path) {
		return
	}
	r.state.Label = r.source.identify(r.state.Label)
	r.startOver()
}
