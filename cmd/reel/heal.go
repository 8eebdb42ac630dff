package main

import (
	"context"

	"github.com/reel/reel/internal/heal"
	"github.com/reel/reel/internal/term"
)

// healKnownDamage reads no block to find any. An import may just have brought what mends a loss.
func (a *app) healKnownDamage(ctx context.Context) error {
	f := a.flusher()
	outcome, err := f.Heal(ctx, f.Healer())
	a.sayHealed(outcome)
	return err
}

func (a *app) sayHealed(outcome heal.Outcome) {
	if outcome.Segments > 0 {
		a.say("Replaced %s. What was left of the old is in %s.", term.Count(outcome.Segments, "damaged or missing segment"), a.Store().DamagedDir())
	}
	if outcome.FromLake > 0 {
		a.say("Mended %s from the lake.", term.Count(outcome.FromLake, "frame"))
	}
	if outcome.FromFiles > 0 {
		a.say("Recorded again, from the agents' files, all that was in %s.", term.Count(outcome.FromFiles, "damaged frame"))
	}
}
