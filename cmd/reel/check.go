package main

import (
	"fmt"
	"slices"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/term"
)

type checkCommand struct {
	Paths []string `arg:"" name:"path" help:"Transcript files, or folders to search for them."`
	JSON  bool     `name:"json" help:"Print an object for each file, on a line."`
}

func (c *checkCommand) Run(a *app) error {
	view, err := a.wholeView()
	if err != nil {
		return err
	}
	defer view.Close()
	finder := &repair.Finder{View: view, Spool: a.Spools()[0]}
	var files, failed, unchecked, warnings int
	for _, path := range c.Paths {
		for result := range finder.Check(path) {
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

func (c *checkCommand) print(a *app, result repair.Result) error {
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
