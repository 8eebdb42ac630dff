package hook

import (
	"os"
	"slices"

	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/home"
)

// within reports whether the event happens in one of the projects, or its session began in one.
func (p *payload) within(projects home.Projects) bool {
	if len(projects) == 0 {
		return false
	}
	dirs := []string{p.cwd, os.Getenv("CLAUDE_PROJECT_DIR")}
	for _, root := range p.workspaces.Array() {
		dirs = append(dirs, root.Str)
	}
	if request, ok := requestFor(p, p.transcript); ok {
		dirs = append(dirs, new(capture.Capturer).StartDir(request))
	}
	return slices.ContainsFunc(dirs, projects.Has)
}
