package main

import (
	"errors"
	"runtime"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/install"
)

type uninstallCommand struct {
	Target target `embed:""`
}

func (c *uninstallCommand) Validate() error {
	if c.Target.Agent == serviceName && c.Target.Project {
		return errors.New("the service takes no flag but --dry-run")
	}
	return nil
}

func (c *uninstallCommand) Run(a *app) error {
	if c.Target.Agent == serviceName {
		return c.removeService()
	}
	project, err := c.Target.project()
	if err != nil {
		return err
	}
	p, err := install.Remove(a.Home, agent.Lookup(c.Target.Agent), project)
	if err != nil {
		return err
	}
	if c.Target.DryRun {
		printDiffs(p.Hooks, p.Config)
		return nil
	}
	if err := p.Apply(); err != nil {
		return err
	}
	if p.Hooks.Needed() {
		tell("Removed Reel's hooks from %s. What is recorded stays in %s.", p.File, a.Home)
	} else {
		tell("%s has no hooks that Reel installed.", p.File)
	}
	for _, project := range p.ProjectsWithHooks() {
		tell(`%s has hooks of its own. "reel uninstall %s --project" there removes them.`, project, p.Agent)
	}
	for _, path := range p.Unfollowed {
		tell("Reel no longer follows %s.", path)
	}
	return nil
}

func (c *uninstallCommand) removeService() error {
	s, err := install.RemoveService(runtime.GOOS)
	if err != nil || c.Target.DryRun {
		return showService(s, err)
	}
	ctx, stop := interruptible()
	defer stop()
	if err := s.Apply(ctx); err != nil {
		return err
	}
	if s.Files[0].Needed() {
		tell("Stopped and removed %s.", s.Files[0].Path)
	} else {
		tell("The service is not installed.")
	}
	return nil
}
