package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reel/reel/internal/index"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/term"
	"github.com/reel/reel/ring/durable"
)

type showCommand struct {
	Session  string `arg:"" help:"The session's id. A unique prefix will do."`
	Markdown bool   `xor:"format" help:"Write Markdown."`
	HTML     bool   `name:"html" xor:"format" help:"Write one self-contained page, with a timeline of tool calls and a plot of context size."`
	Full     bool   `help:"Keep long inputs, outputs and summaries whole."`
	Output   string `short:"o" placeholder:"FILE" help:"Write a new file, and not stdout. A name that ends in .md or .html gives the format."`
}

func (c *showCommand) Run(a *app) error {
	view, err := a.wholeView()
	if err != nil {
		return err
	}
	defer view.Close()
	id, err := view.FindSession(c.Session)
	if err != nil {
		return err
	}
	sessions, _, err := index.List(a.Store(), view, index.Query{ID: id})
	if err != nil {
		return err
	}
	if len(sessions) == 0 {
		return noSuchSession(c.Session)
	}
	d := render.Document{Session: sessions[0], Full: c.Full}
	d.Conversation, err = session.Read(view, d.Session.Session, c.Full)
	if err != nil {
		return err
	}
	if c.Output == "" || c.Output == "-" {
		err = c.write(os.Stdout, term.ScreenOf(os.Stdout), d)
	} else if err = durable.Publish(c.Output, func(f *os.File) error { return c.write(f, term.Screen{}, d) }); err == nil {
		a.say("Wrote %s.", c.Output)
	} else if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w, and show never overwrites; remove it or give another name", c.Output, fs.ErrExist)
	}
	if len(d.Conversation.Items) == 0 {
		a.say(`No prompt, reply or call is recorded. "reel replay --session %s --json" prints what is.`, d.Session.Prefix)
	}
	return errors.Join(err, d.Conversation.Missing)
}

func (c *showCommand) write(f *os.File, screen term.Screen, d render.Document) error {
	switch extension := strings.ToLower(filepath.Ext(c.Output)); {
	case c.HTML, extension == ".html" && !c.Markdown:
		return d.HTML(f)
	case c.Markdown, extension == ".md":
		return d.Markdown(f)
	default:
		return d.Text(f, screen)
	}
}
