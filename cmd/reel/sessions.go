package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/index"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/term"
)

// screenSessions keeps the newest sessions from scrolling off a terminal.
const screenSessions = 20

type sessionsCommand struct {
	Agent       string `placeholder:"NAME" help:"Only this agent's: ${agents}."`
	Project     string `placeholder:"TEXT" help:"Only those whose folder has this in its path. With a folder such as . or /work, those in or below it."`
	Since       moment `placeholder:"TIME" help:"Only those active from this time on, such as 2h or 2026-03-01."`
	Until       moment `placeholder:"TIME" help:"Only those that began by this time."`
	NeedsRepair bool   `help:"Only those with an error that can stop a resume."`
	Subagents   bool   `help:"Also list the subagents that an agent keeps as sessions of their own."`
	Limit       *int   `short:"n" placeholder:"N" help:"At most this many; 0 is all. The default is 20 for a table on a terminal, and otherwise all."`
	JSON        bool   `name:"json" help:"Print an object a line."`
}

func (c *sessionsCommand) Validate() error {
	if c.Limit != nil && *c.Limit < 0 {
		return errors.New("--limit must be 0, for all, or more")
	}
	return nil
}

func (c *sessionsCommand) Run(a *app) error {
	screen := term.ScreenOf(os.Stdout)
	query, err := c.query(screen)
	if err != nil {
		return err
	}
	view, err := a.wholeView()
	if err != nil {
		return err
	}
	defer view.Close()
	bar := term.NewProgress("Reading new sessions", term.Bytes)
	query.Progress = bar.Set
	sessions, more, err := index.List(a.Store(), view, query)
	bar.Clear()
	switch {
	case err != nil:
		return err
	case c.JSON:
		return each(sessions, func(s index.Session) error { return printJSON(s) })
	case len(sessions) == 0 && *c == sessionsCommand{Limit: c.Limit}:
		a.say(`No sessions yet. %s records an agent and its history; "reel import FOLDER" records any transcripts.`, agent.InstallAdvice())
		return nil
	case len(sessions) == 0:
		a.say("No session matches.")
		return nil
	}
	err = render.WriteSessions(os.Stdout, screen, sessions, time.Now())
	if more && c.Limit == nil {
		a.say("These are the newest %d. --limit 0 lists all.", len(sessions))
	}
	if screen.Terminal && slices.ContainsFunc(sessions, func(s index.Session) bool { return s.Health == repair.NeedsRepair }) {
		a.say(`"reel show SESSION" opens with what needs repair.`)
	}
	return err
}

func (c *sessionsCommand) query(screen term.Screen) (q index.Query, err error) {
	q = index.Query{Agent: c.Agent, Project: c.Project, Since: c.Since.Time, Until: c.Until.Time, NeedsRepair: c.NeedsRepair}
	q.Subagents = c.Subagents
	if c.Limit != nil {
		q.Limit = *c.Limit
	} else if screen.Terminal && !c.JSON {
		q.Limit = screenSessions
	}
	if first, _, _ := strings.Cut(c.Project, "/"); first == "." || first == ".." {
		q.Project, err = filepath.Abs(c.Project)
	}
	return q, err
}
