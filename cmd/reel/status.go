package main

import (
	"fmt"
	"os"

	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/term"
)

type statusCommand struct {
	JSON bool `name:"json" help:"Print one object."`
}

func (c *statusCommand) Run(a *app) error {
	view, err := a.view()
	if err != nil {
		return err
	}
	defer view.Close()
	status := doctor.Look(a.Home, a.Settings, view)
	status.AddFindings(a.Store())
	if c.JSON {
		err = printJSON(status)
	} else {
		err = status.Print(os.Stdout)
	}
	if err == nil && len(status.Problems) > 0 {
		return errSaid
	}
	return err
}

type verifyCommand struct{}

func (*verifyCommand) Run(a *app) error {
	view, err := a.view()
	if err != nil {
		return err
	}
	defer view.Close()
	v := doctor.Verify(a.Store(), view)
	for _, path := range v.Torn {
		a.say("%s ends in an unfinished write, which lost nothing.", path)
	}
	verdict := "OK"
	if v.Problems != nil {
		verdict = "DAMAGED"
	}
	fmt.Printf("%s: %s good in the ring, %d in overflow files, %d in %s.\n",
		verdict, term.Count(v.HotFrames, "frame"), v.OverflowFrames, v.ArchivedFrames, term.Count(v.Segments, "segment"))
	return v.Problems
}
