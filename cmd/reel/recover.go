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
	if !sp.NeedsRepair() {
		_, err := fmt.Println("The ring's header is sound, or there is no ring. Nothing was changed.")
		return err
	}
	ids, err := a.Store().RingIDs()
	if err != nil {
		return err
	}
	frames, kept, err := sp.Repair(ids)
	if err != nil {
		return err
	}
	fmt.Printf("Salvaged %s. The damaged file is kept as %s.\n", term.Count(frames, "frame"), term.Escape(kept))
	if sp == a.Spools()[0] { // its checkpoints are gone, and with them the proof that nothing is missing
		a.importFollowed(context.Background())
	}
	return a.Drain(context.Background(), sp)
}
