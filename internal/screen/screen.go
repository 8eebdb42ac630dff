// Package screen decides which sessions belong to excluded projects. Hooks, imports,
// the upload and the push to Loki all ask [Screen.Excludes], so they cannot disagree.
//
//	s := screen.New(settings.Record.Exclude, nil)
//	if s.Excludes(screen.Session{Folders: []string{cwd}}) {
//		return
//	}
//
// A Screen remembers what it has seen of the disk, so make one for each piece of
// work. It belongs to one goroutine.
package screen

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/internal/home"
)

// Session is what is known of where a session ran.
type Session struct {
	// Folders are where it began, and where the event at hand happened.
	Folders []string
	// Transcript is the path of the file at hand, if there is one.
	Transcript string
	// Visited are its later folders. One counts only if the agent has filed the transcript under it.
	Visited []string
	// ProjectHash is what Gemini CLI calls its folder.
	ProjectHash string
	// Recorded is true if all this comes from frames. No file is opened because a frame names it.
	Recorded bool
}

// Alias is an agent's name for a folder, which cannot be turned back into its path.
type Alias struct {
	// Of reports whether it may be the name of dir.
	Of func(dir string) bool
	// Below reports whether it may be the name of a folder below dir. If it is nil,
	// only trying the folders that exist can tell.
	Below func(dir string) bool
}

// Screen is one list of excluded projects.
type Screen struct {
	projects  []*project
	aliasesOf func(Session) []Alias
	verdicts  map[string]bool // by folder
	worktrees []worktree
	listed    bool // worktrees is filled in
}

// New returns the screen for the projects. With a nil aliasesOf, it goes by folders alone.
func New(projects home.Projects, aliasesOf func(Session) []Alias) *Screen {
	s := &Screen{aliasesOf: aliasesOf, verdicts: map[string]bool{}}
	for _, pattern := range projects {
		s.projects = append(s.projects, newProject(pattern))
	}
	return s
}

// Empty reports whether nothing is excluded.
func (s *Screen) Empty() bool { return len(s.projects) == 0 }

// Excludes reports whether the session belongs to an excluded project.
func (s *Screen) Excludes(session Session) bool {
	if s.Empty() {
		return false
	}
	if IsShared(session.Transcript) {
		return true
	}
	for _, dir := range session.Folders {
		if s.covers(dir, session.Recorded) {
			return true
		}
	}
	// Many folders share one alias, so it counts only where the real folder is not known.
	for _, alias := range s.aliases(session) {
		dir, known := session.folderOf(alias)
		if known && s.covers(dir, session.Recorded) {
			return true
		}
		if !known && s.mayCover(alias, len(session.Folders) > 0) {
			return true
		}
	}
	return false
}

// IsShared reports whether path is an agent's file of the prompts of every project.
func IsShared(path string) bool {
	return strings.TrimSuffix(filepath.Base(path), ".zst") == "history.jsonl"
}

// Settled reports whether reading more of the session could not change what Excludes says.
func (s *Screen) Settled(session Session) bool {
	for _, alias := range s.aliases(session) {
		if _, known := session.folderOf(alias); !known {
			return false
		}
	}
	return len(session.Folders) > 0
}

func (s *Screen) aliases(session Session) []Alias {
	if s.aliasesOf == nil {
		return nil
	}
	return s.aliasesOf(session)
}

func (session Session) folderOf(alias Alias) (dir string, known bool) {
	for _, dir := range slices.Concat(session.Folders, session.Visited) {
		if alias.Of(dir) {
			return dir, true
		}
	}
	return "", false
}

// mayCover reports whether the alias may be that of an excluded folder. The name of a folder below
// a project is also that of some beside it, so it does not count against a session that began elsewhere.
func (s *Screen) mayCover(alias Alias, beganElsewhere bool) bool {
	for _, p := range s.projects {
		switch {
		case slices.ContainsFunc(p.folders, alias.Of):
			return true
		case beganElsewhere:
		case alias.Below != nil && slices.ContainsFunc(p.folders, alias.Below):
			return true
		case alias.Below == nil && slices.ContainsFunc(p.subfolders(), alias.Of):
			return true
		}
	}
	return false
}

// covers reports whether dir is in an excluded project, or in a git worktree of one.
func (s *Screen) covers(dir string, recorded bool) bool {
	if !filepath.IsAbs(dir) {
		return false
	}
	verdict, known := s.verdicts[dir]
	if !known {
		verdict = slices.ContainsFunc(s.namesOf(filepath.Clean(dir), recorded), s.matches)
		s.verdicts[dir] = verdict
	}
	return verdict
}

// namesOf returns dir, what its links lead to, and its counterparts in the repositories that it is a worktree of.
func (s *Screen) namesOf(dir string, recorded bool) []string {
	resolved := home.Resolve(dir)
	names := []string{dir, resolved}
	var candidates []worktree
	if recorded || !isFolder(resolved) {
		candidates = s.excludedWorktrees()
	} else {
		candidates = worktreesAround(resolved)
	}
	for _, w := range candidates {
		if counterpart, inside := w.counterpart(resolved); inside {
			names = append(names, counterpart)
		}
	}
	return names
}

func (s *Screen) matches(dir string) bool {
	return slices.ContainsFunc(s.projects, func(p *project) bool { return p.has(dir) })
}

func (s *Screen) excludedWorktrees() []worktree {
	if s.listed {
		return s.worktrees
	}
	s.listed = true
	for _, p := range s.projects {
		for _, folder := range p.folders {
			s.worktrees = append(s.worktrees, worktreesOf(folder)...)
		}
	}
	return s.worktrees
}
