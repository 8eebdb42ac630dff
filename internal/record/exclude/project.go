package exclude

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/reel/reel/internal/config"
)

const (
	anyDepth = "**"
	// maxFolders bounds a search of the folders below a project.
	maxFolders = 20_000
)

// project is some folders, with all that is below them.
type project struct {
	// pattern is the entry of record.exclude. It is empty for folders that are only remembered.
	pattern string
	// folders are the entry, and the folders that it names on this machine, with and without their links.
	folders []string
	// exact is true if the entry is a folder's own path. Otherwise it may have wildcards, or another letter case.
	exact bool
	// found is true if it names any folder on this machine.
	found bool
	below []string
}

func newProject(pattern string) *project {
	p := &project{pattern: pattern, folders: []string{pattern}, exact: isFolder(pattern)}
	located := []string{pattern}
	if !p.exact {
		located = locate(pattern)
	}
	p.found = len(located) > 0
	for _, dir := range append(located, pattern) {
		p.folders = append(p.folders, dir, config.Resolve(dir))
	}
	slices.Sort(p.folders)
	p.folders = slices.Compact(p.folders)
	return p
}

// NamesFolder reports whether an entry of record.exclude names a folder on this machine.
func NamesFolder(pattern string) bool { return newProject(pattern).found }

func (p *project) has(dir string) bool {
	names := split(dir)
	return slices.ContainsFunc(p.folders, func(folder string) bool { return startsWith(names, split(folder), p.exact) })
}

func split(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// startsWith reports whether the patterns match the first of a path's names.
func startsWith(names, patterns []string, exact bool) bool {
	switch {
	case len(patterns) == 0:
		return true
	case len(names) == 0:
		return false
	case patterns[0] == anyDepth && !exact:
		return startsWith(names, patterns[1:], exact) || startsWith(names[1:], patterns, exact)
	default:
		return matchName(patterns[0], names[0], exact) && startsWith(names[1:], patterns[1:], exact)
	}
}

// matchName takes NFC and NFD for one name, since agents report either.
func matchName(pattern, name string, exact bool) bool {
	pattern = norm.NFC.String(pattern)
	name = norm.NFC.String(name)
	if !exact || runtime.GOOS == "darwin" { // its file system mostly ignores case
		pattern = strings.ToLower(pattern)
		name = strings.ToLower(name)
	}
	if pattern == name || exact {
		return pattern == name
	}
	matched, _ := filepath.Match(pattern, name) // what is no pattern matches nothing
	return matched
}

// locate returns the folders that a pattern names. It searches no further than to a **.
func locate(pattern string) []string {
	dirs := []string{"/"}
	names := split(pattern)
	for i, name := range names {
		if name == anyDepth {
			return withSuffix(dirs, filepath.Join(names[i:]...))
		}
		var next []string
		for _, dir := range dirs {
			next = append(next, children(dir, name)...)
		}
		dirs = next[:min(len(next), maxFolders)]
	}
	return dirs
}

func withSuffix(dirs []string, suffix string) []string {
	for i, dir := range dirs {
		dirs[i] = filepath.Join(config.Resolve(dir), suffix)
	}
	return dirs
}

// children returns the folders in dir that a pattern names.
func children(dir, pattern string) []string {
	if path := filepath.Join(dir, pattern); isFolder(path) {
		return []string{path}
	}
	var found []string
	entries, _ := os.ReadDir(dir) // what cannot be listed is still matched as text
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if matchName(pattern, entry.Name(), false) && isFolder(path) {
			found = append(found, path)
		}
	}
	return found
}

// subfolders returns the folders below the project, the nearest first.
func (p *project) subfolders() []string {
	if p.below == nil {
		p.below = walk(p.folders, func(string) bool { return true })
	}
	return p.below
}

// walk returns the folders below the roots, a level at a time, and lists only those that enter allows.
func walk(roots []string, enter func(dir string) bool) []string {
	dirs := slices.Clone(roots)
	for i := 0; i < len(dirs) && len(dirs) < maxFolders; i++ {
		if !enter(dirs[i]) {
			continue
		}
		entries, _ := os.ReadDir(dirs[i]) // no agent has worked in a folder that is closed to its user
		for _, entry := range entries {
			if entry.IsDir() && entry.Name() != ".git" && entry.Name() != "node_modules" {
				dirs = append(dirs, filepath.Join(dirs[i], entry.Name()))
			}
		}
	}
	return dirs
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
