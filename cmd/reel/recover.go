package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/term"
)

type recoverCommand struct {
	Spool string `placeholder:"DIR" help:"A sandbox's spool folder to recover, instead of this machine's own."`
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
		fmt.Printf("Salvaged %s. The damaged file is kept as %s.\n", term.Count(recovery.Frames, "event"), term.Escape(recovery.Kept))
	case err == nil:
		fmt.Println("There is no damaged ring to recover. Nothing was changed.")
	}
	return err
}
