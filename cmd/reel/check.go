package main

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/term"
)

type checkCommand struct {
	Paths []string `arg:"" name:"path" help:"Transcript files, or folders to search for them."`
	JSON  bool     `name:"json" help:"Print an object for each file, on a line."`
}

type checkObject struct {
	Path   string             `json:"path"`
	OK     bool               `json:"ok"`
	Faults []transcript.Fault `json:"faults"`
	// Error says why the file could not be checked.
	Error string `json:"error,omitempty"`
}

func (c *checkCommand) Run(a *app) error {
	view, err := a.wholeView()
	if err != nil {
		return err
	}
	defer view.Close()
	record := &repair.Record{View: view, Spool: a.Spools()[0]}
	var files, failed, unchecked, warnings int
	for _, path := range c.Paths {
		for result := range checkAll(record, path) {
			if err := c.print(a, result); err != nil {
				return err
			}
			files++
			if result.Error != "" {
				unchecked++
			} else if !result.OK {
				failed++
			}
			warnings += len(slices.DeleteFunc(result.Faults, transcript.Fault.IsError))
		}
	}
	if failed > 0 {
		a.say(`Errors in %d of %s. "reel repair FILE" mends one.`, failed, term.Count(files, "file"))
	}
	if unchecked > 0 {
		a.say("Could not check %d of %s.", unchecked, term.Count(files, "file"))
	}
	if failed+unchecked > 0 {
		return errSaid
	}
	a.say("No errors in %s, and %s.", term.Count(files, "file"), term.Count(warnings, "warning"))
	return nil
}

// checkAll checks a file, or the transcripts in a folder, under the names that the user would give them.
func checkAll(record *repair.Record, path string) iter.Seq[checkObject] {
	return func(yield func(checkObject) bool) {
		var unreadable []error
		found, _ := importer.Find([]string{path}, func(err error) { unreadable = append(unreadable, err) })
		for _, err := range unreadable {
			if !yield(checkObject{Path: path, Faults: []transcript.Fault{}, Error: err.Error()}) {
				return
			}
		}
		info, err := os.Stat(path)
		for _, file := range found {
			name := path
			if err == nil && info.IsDir() {
				name = filepath.Join(path, strings.TrimPrefix(file.Path, file.Root))
				if agent.Classify(file.Path).Role == transcript.SidecarFile || strings.HasSuffix(name, ".json") {
					continue
				}
			}
			if !yield(checkFile(record, name, file.Request)) {
				return
			}
		}
	}
}

func checkFile(record *repair.Record, name string, request capture.Request) checkObject {
	result := checkObject{Path: name, Faults: []transcript.Fault{}}
	subject, err := record.Open(request)
	if err == nil {
		defer subject.Close()
		var faults []transcript.Fault
		faults, err = subject.Check()
		result.Faults = append(result.Faults, faults...)
	}
	result.OK = err == nil && !slices.ContainsFunc(result.Faults, transcript.Fault.IsError)
	if err != nil {
		result.Error = err.Error()
	}
	return result
}

func (c *checkCommand) print(a *app, result checkObject) error {
	if c.JSON {
		return printJSON(result)
	}
	if result.Error != "" {
		a.say("reel: %s", result.Error)
	}
	for _, fault := range result.Faults {
		fmt.Println(describeFault(result.Path, fault))
	}
	return nil
}

func describeFault(path string, f transcript.Fault) string {
	return fmt.Sprintf("%s:%d: %s: %s\n    Effect: %s", term.Escape(path), f.Line, f.Severity, term.Escape(f.Cause), term.Escape(f.Effect))
}
