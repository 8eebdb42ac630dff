package importer

import (
	"strings"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/record/exclude"
)

const (
	// locateBytes lets a session's first record hold images before it names its folder.
	locateBytes = 32 << 20
	hashDigits  = 64
)

// NewScreen returns a screen that also knows the names under which agents file a project's transcripts.
func NewMatcher(exclusions config.Exclusions) *exclude.Matcher {
	return exclude.NewMatcher(exclusions, aliasesOf)
}

func aliasesOf(session exclude.Session) []exclude.Alias {
	var aliases []exclude.Alias
	names := strings.Split(session.Transcript, "/")
	for _, name := range names[:len(names)-1] {
		if strings.HasPrefix(name, "-") {
			aliases = append(aliases, claudeAlias(name))
		} else if len(name) == hashDigits && name != session.ProjectHash {
			aliases = append(aliases, geminiAlias(name))
		}
	}
	if len(session.ProjectHash) == hashDigits {
		aliases = append(aliases, geminiAlias(session.ProjectHash))
	}
	return aliases
}

// claudeAlias leaves out the hash that ends a long name, in which builds differ.
func claudeAlias(name string) exclude.Alias {
	clip := func(name string) string { return name[:min(len(name), agent.MaxProjectBytes)] }
	return exclude.Alias{
		Of:    func(dir string) bool { return clip(name) == clip(agent.ClaudeProject(dir)) },
		Below: func(dir string) bool { return strings.HasPrefix(name, clip(agent.ClaudeProject(dir)+"-")) },
	}
}

func geminiAlias(hash string) exclude.Alias {
	return exclude.Alias{Of: func(dir string) bool { return agent.OldGeminiProject(dir) == hash }}
}

// Split returns the files whose sessions belong to the projects, and the others.
func Split(files []File, projects config.Exclusions) (inside, outside []File) {
	if len(projects.Entries) == 0 {
		return nil, files
	}
	var decompressed zstdFile
	defer decompressed.close()
	c := capture.Capturer{Decompress: decompressed.open}
	s := NewMatcher(projects)
	for _, file := range files {
		if s.Excludes(c.Locate(file.Request, s, locateBytes)) {
			inside = append(inside, file)
		} else {
			outside = append(outside, file)
		}
	}
	return inside, outside
}
