package main

import (
	"fmt"

	"github.com/reel/reel/internal/handoff"
	"github.com/reel/reel/internal/plain"
)

type handoffCommand struct {
	Session string `arg:"" help:"The session's id. A unique prefix will do."`
}

func (c *handoffCommand) Run(a *app) error {
	view, err := a.wholeView()
	if err != nil {
		return err
	}
	defer view.Close()
	session, err := view.FindSession(c.Session)
	if err != nil {
		return err
	}
	h, err := handoff.Write(a.Store().HandoffDir(), view, session)
	if err != nil {
		return err
	}
	if h.Lost != nil {
		a.say("The archive has lost frames that may be this session's: %v", h.Lost)
	}
	if h.Empty() {
		a.say("Nothing is new since the last handoff.")
	}
	fmt.Println(plain.Text(h.Path))
	return nil
}
