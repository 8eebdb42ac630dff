package importer

import (
	"slices"
	"strings"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/home"
)

// Belonging returns the test of whether a transcript is of one of the projects, by
// its path and the folder that its session began in, or "" if that is not known.
func Belonging(projects home.Projects) func(path, began string) bool {
	// Claude Code and Codex keep the prompts of every project in one file.
	folders, below := []string(nil), []string{"/history.jsonl"}
	for _, project := range projects.Names() {
		folders = append(folders, "/"+agent.ClaudeProject(project)+"/", "/"+agent.OldGeminiProject(project)+"/")
		below = append(below, "/"+agent.ClaudeProject(project)+"-")
	}
	return func(path, began string) bool {
		inPath := func(name string) bool { return strings.Contains(path, name) }
		// The name of a folder below a project is also that of some beside it, so it counts only where nothing else does.
		return projects.Has(began) || slices.ContainsFunc(folders, inPath) || began == "" && slices.ContainsFunc(below, inPath)
	}
}

// Split returns the files whose sessions belong to the projects, and the others.
func Split(files []File, projects home.Projects) (inside, outside []File) {
	if len(projects) == 0 {
		return nil, files
	}
	var decompressed zstdFile
	defer decompressed.close()
	c, belongs := capture.Capturer{Decompress: decompressed.open}, Belonging(projects)
	for _, file := range files {
		if belongs(file.Path, c.StartDir(file.Request)) {
			inside = append(inside, file)
		} else {
			outside = append(outside, file)
		}
	}
	return inside, outside
}
