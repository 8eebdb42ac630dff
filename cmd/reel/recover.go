package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/term"
)

type recoverCommand struct {
	Spool string `placeholder:"DIR" help:"The spool whose ring is damaged. The default is the home's own."`
}

func (c *recoverCommand) Run(a *app) (err error) {
	sp := a.Spools()[0]
	if c.Spool != "" {
		c.Spool, err = filepath.Abs(c.Spool)
		if err != nil {
			return err
		}
		sp = spool.Spool(c.Spool)
	}
	recovery, err := a.flusher().Recover(context.Background(), sp)
	switch {
	case recovery.Kept != "":
		fmt.Printf("Salvaged %s. The damaged file is kept as %s.\n", term.Count(recovery.Frames, "frame"), term.Escape(recovery.Kept))
	case err == nil:
		fmt.Println("The ring's header is sound, or there is no ring. Nothing was changed.")
	}
	return err
}
