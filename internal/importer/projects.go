package importer

import (
	"slices"
	"strings"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/home"
)

// Split returns the files whose sessions belong to the projects, and the others.
func Split(files []File, projects home.Projects) (inside, outside []File) {
	if len(projects) == 0 {
		return nil, files
	}
	var decompressed zstdFile
	defer decompressed.close()
	c := capture.Capturer{Decompress: decompressed.open}
	var folders, above []string
	for _, project := range projects.Names() {
		folders = append(folders, "/"+agent.ClaudeProject(project)+"/", "/"+agent.OldGeminiProject(project)+"/")
		above = append(above, "/"+agent.ClaudeProject(project)+"-")
	}
	for _, file := range files {
		// The name of a folder below a project is also that of some beside it, so it counts only where nothing else does.
		dir, inPath := c.StartDir(file.Request), func(name string) bool { return strings.Contains(file.Path, name) }
		if projects.Has(dir) || slices.ContainsFunc(folders, inPath) || dir == "" && slices.ContainsFunc(above, inPath) {
			inside = append(inside, file)
		} else {
			outside = append(outside, file)
		}
	}
	return inside, outside
}
