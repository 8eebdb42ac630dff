package main

import (
	"context"

	"github.com/reel/reel/internal/heal"
	"github.com/reel/reel/internal/term"
)

// checkStore reads the archive, and mends it if the flags ask for that. Checked is then of what is left.
func (c *doctorCommand) checkStore(ctx context.Context, a *app) (heal.Checked, error) {
	pace := heal.Sweep
	if c.Deep || c.AcceptLoss {
		pace = heal.Whole
	}
	healer := a.flusher().Healer()
	healer.Thorough = true
	checked, err := healer.Check(ctx, pace)
	if err != nil || !c.Fix && !c.AcceptLoss {
		return checked, err
	}
	// Damage in the ring and in overflow files becomes a loss only once it is archived.
	if err := a.flusher().DrainAll(ctx); err != nil {
		a.warn(err)
	}
	if err := a.flusher().ImportFollowed(ctx); err != nil {
		a.warn(err)
	}
	outcome, err := a.flusher().Heal(ctx, healer)
	a.sayHealed(outcome)
	if err != nil {
		return checked, err
	}
	checked.Damaged = nil
	if c.AcceptLoss {
		err = a.acceptLoss(healer)
	}
	return checked, err
}

// healKnownDamage reads no block to find any. An import may just have brought what mends a loss.
func (a *app) healKnownDamage(ctx context.Context) error {
	outcome, err := a.flusher().Heal(ctx, a.flusher().Healer())
	a.sayHealed(outcome)
	return err
}

func (a *app) acceptLoss(healer *heal.Healer) error {
	accepted, err := healer.AcceptLoss()
	switch {
	case err != nil:
		return err
	case accepted == heal.Accepted{}:
		a.say("Nothing is lost, so there is nothing to accept.")
	default:
		a.say(`Accepted the loss of %s, %s that hooks dropped, and %s. "reel pull" still mends what a bucket has.`,
			term.Count(accepted.Frames, "frame"), term.Count(accepted.Events, "event"), term.Count(accepted.Files, "unreadable file"))
	}
	return nil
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
