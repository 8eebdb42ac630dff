package home

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Projects are folders that agents work in, each with all that is below it.
type Projects []string

// Has reports whether dir is in one of the projects, under its own name or that of a link.
func (p Projects) Has(dir string) bool {
	if len(p) == 0 || !filepath.IsAbs(dir) {
		return false
	}
	dirs := Projects{filepath.Clean(dir)}.Names()
	return slices.ContainsFunc(p.Names(), func(project string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(folded(dir), folded(project)) })
	})
}

// Names returns each project's path, and what that leads to if it has a link in it.
func (p Projects) Names() []string {
	names := slices.Clone(p)
	for _, project := range p {
		if resolved := Resolve(project); resolved != project {
			names = append(names, resolved)
		}
	}
	return names
}

func folded(dir string) string {
	if runtime.GOOS == "darwin" { // its file system mostly ignores case
		dir = strings.ToLower(dir)
	}
	return strings.TrimSuffix(dir, "/") + "/"
}

// Resolve follows the links in as much of an absolute path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == "/" {
		return resolved
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}

// Exclusions returns record.exclude as it is now. It parses the settings only if they
// may have one, which spares most hooks the cost. After an error, nothing may be recorded.
func (h Home) Exclusions() (Projects, error) {
	text, err := h.readConfig()
	mayExclude := bytes.Contains(bytes.ToLower(text), []byte("exclud")) || bytes.IndexByte(text, 0) >= 0 // as in UTF-16
	if err != nil || !mayExclude && os.Getenv("REEL_RECORD_EXCLUDE") == "" {
		return nil, err
	}
	s, err := h.settings(text, os.Getenv)
	return s.Record.Exclude, err
}
