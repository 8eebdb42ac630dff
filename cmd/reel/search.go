package main

import (
	"errors"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/index"
	"github.com/reel/reel/internal/render"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

type searchCommand struct {
	Text    string `arg:"" help:"The text to find, in upper or lower case. It is no pattern."`
	Session string `placeholder:"ID" help:"Only this session. A unique prefix will do."`
	Since   moment `placeholder:"TIME" help:"Only from this time on."`
	JSON    bool   `name:"json" help:"Print an object a line."`
}

func (c *searchCommand) Validate() error {
	if strings.TrimSpace(c.Text) == "" || !utf8.ValidString(c.Text) {
		return errors.New("the text to search for must be UTF-8, and not blank")
	}
	return nil
}

func (c *searchCommand) Run(a *app) error {
	view, err := a.wholeView()
	if err != nil {
		return err
	}
	defer view.Close()
	filter := archive.Filter{Since: c.Since.Time}
	if c.Session != "" {
		filter.Session, err = view.FindSession(c.Session)
		if err != nil {
			return err
		}
	}
	hits, err := index.Search(view, c.Text, filter, a.warn)
	switch {
	case err != nil:
		return err
	case len(hits) == 0:
		a.say("Nothing recorded has that text.")
		return nil
	case c.JSON:
		return each(hits, func(hit index.Hit) error { return printJSON(hit) })
	default:
		return printHits(view, hits)
	}
}

func printHits(view *store.View, hits []index.Hit) error {
	screen := term.ScreenOf(os.Stdout)
	// Whole ids would leave a screen little room for the text.
	var prefixes map[string]string
	if screen.Width > 0 {
		sessions, err := view.Sessions()
		if err != nil {
			return err
		}
		prefixes = index.Prefixes(sessions)
	}
	return render.WriteHits(os.Stdout, screen, hits, prefixes)
}
