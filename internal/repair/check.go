package repair

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/record/importer"
)

// Result is what checking one file found. Fields are only ever added to its JSON.
type Result struct {
	Path   string             `json:"path"`
	OK     bool               `json:"ok"`
	Faults []transcript.Fault `json:"faults"`
	// Error says why the file could not be checked.
	Error string `json:"error,omitempty"`
}

func unchecked(path string, err error) Result {
	return Result{Path: path, Faults: []transcript.Fault{}, Error: err.Error()}
}

// Check checks a file, or the transcripts in a folder, under the names that the user would give them.
func (f *Finder) Check(path string) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		var unreadable []error
		files, _ := importer.Find([]string{path}, func(err error) { unreadable = append(unreadable, err) })
		for _, err := range unreadable {
			if !yield(unchecked(path, err)) {
				return
			}
		}
		info, err := os.Stat(path)
		isFolder := err == nil && info.IsDir()
		for _, file := range files {
			name := path
			if isFolder {
				name = filepath.Join(path, strings.TrimPrefix(file.Path, file.Root))
			}
			if isFolder && !isMadeOfLines(file.Path) {
				continue
			}
			if !yield(f.checkFile(name, file)) {
				return
			}
		}
	}
}

func isMadeOfLines(path string) bool {
	return agent.Classify(path).Role != transcript.SidecarFile && !transcript.IsDocument(path)
}

func (f *Finder) checkFile(name string, file importer.File) Result {
	subject, err := f.Open(file.Request)
	if err != nil {
		return unchecked(name, err)
	}
	defer subject.Close()
	faults, err := subject.Check()
	if err != nil {
		return unchecked(name, err)
	}
	isSound := !slices.ContainsFunc(faults, transcript.Fault.IsError)
	return Result{Path: name, OK: isSound, Faults: append([]transcript.Fault{}, faults...)}
}
