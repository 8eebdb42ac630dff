package doctor

import (
	"context"
	"fmt"

	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

// findLifted looks for frames that were kept from the bucket by an exclusion which is no longer in force.
func (d *Doctor) findLifted(ctx context.Context, view *store.View) error {
	for _, log := range view.Logs {
		if log.Pulled {
			continue
		}
		lifted, err := d.remote.Revise(ctx, log)
		if err != nil {
			return err
		}
		if len(lifted) == 0 {
			continue
		}
		for i := range lifted {
			lifted[i].Copy++
		}
		d.add(Finding{
			Detector: Absence, resend: lifted, source: log,
			Problem: fmt.Sprintf("frames were withheld from %s of log %s under other exclusions than today's", term.Count(len(lifted), "object"), log.ID),
			Next:    fixAdvice + " to send what is no longer excluded, or exclude it again in config.toml",
		})
	}
	return nil
}

// findUnsentHistory looks for logs that were pulled from another bucket, and are not in this one.
func (d *Doctor) findUnsentHistory(ctx context.Context, view *store.View) error {
	lacking, err := d.remote.Lacking(ctx, view.Logs)
	if err != nil || len(lacking) == 0 {
		return err
	}
	d.add(Finding{
		Detector: Absence, pulled: lacking, Next: fixAdvice + " to send that history",
		Problem: fmt.Sprintf("%s lacks %s that this home has pulled, such as %s", d.remote.URL(""), term.Count(len(lacking), "log"), lacking[0].ID),
	})
	return nil
}
