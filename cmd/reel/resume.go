package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/reel/reel/internal/restore"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

func (c *restoreCommand) resume(a *app, view *store.View, catalog *session.Catalog) error {
	plan, err := c.choose(a, catalog)
	if err != nil {
		return err
	}
	request := restore.Request{Family: &session.Family{View: view}, Catalog: catalog, Plan: plan, Healthy: c.Healthy, Cwd: c.Cwd, Say: a.say}
	if c.Replace {
		request.RecordOld = a.flusher().RecordFile
	}
	o, err := request.Run()
	if err != nil {
		return err
	}
	a.say("Restored the session to %s.", o.Path)
	err = errors.Join(o.Incomplete, a.recordAgain(o.Path, c.Replace || c.Healthy))
	if !c.Healthy {
		err = errors.Join(err, plan.Missing)
	}
	if len(o.Faults) > 0 {
		c.offerRemedies(a, o)
		err = cmp.Or(err, errSaid)
	}
	fmt.Println(o.Command)
	return err
}

func (c *restoreCommand) offerRemedies(a *app, o *restore.Outcome) {
	paths := slices.Sorted(maps.Keys(o.Faults))
	for _, path := range paths {
		for _, fault := range o.Faults[path] {
			fmt.Fprintln(os.Stderr, describeFault(path, fault))
		}
	}
	a.say("As it is, the session or a subagent may not resume. To fix that:")
	for _, path := range paths {
		a.say("  reel repair %s", term.ShellQuote(path))
	}
	if o.Healthy == nil {
		return
	}
	flags := ""
	if c.Cwd != "" {
		flags += " --cwd " + term.ShellQuote(c.Cwd)
	}
	if c.Transcript != "" {
		flags += " --transcript " + term.ShellQuote(c.Transcript)
	}
	a.say("Or to go back to its last healthy point, %v:", o.Healthy)
	a.say("  reel restore %s --resume --healthy --replace%s", c.Session, flags)
}
