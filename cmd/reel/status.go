package main

import (
	"errors"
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
	status := doctor.ReadStatus(a.Home, a.Settings, view)
	if c.JSON {
		err = printJSON(status)
	} else {
		err = status.Print(os.Stdout)
	}
	if err == nil && len(status.Problems()) > 0 {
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
	for _, note := range v.Notes() {
		a.say("%s", note)
	}
	problems := v.Problems()
	verdict := "OK"
	if len(problems) > 0 {
		verdict = "DAMAGED"
	}
	fmt.Printf("%s: %s intact in the archive, %d in the ring and %d in overflow files.\n",
		verdict, term.Count(v.ArchivedFrames, "event"), v.RingFrames, v.OverflowFrames)
	for _, problem := range problems {
		a.warn(errors.New(problem.String()))
	}
	return nil
}
