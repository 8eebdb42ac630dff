package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/daemon"
	"github.com/reel/reel/internal/term"
)

const followInterval = 30 * time.Second

type keygenCommand struct {
	Output string `short:"o" required:"" placeholder:"FILE" help:"Where to write the secret key. It must not exist."`
}

func (c *keygenCommand) Run(a *app) error {
	recipient, err := bucket.WriteNewIdentity(c.Output)
	if err != nil {
		return err
	}
	a.say("The secret key is in %s. Keep it away from the machines that record.", c.Output)
	a.say("On those, add this public key to upload.recipients:")
	_, err = fmt.Println(recipient)
	return err
}

type pullCommand struct {
	Identity []string `short:"i" required:"" sep:"none" placeholder:"FILE" help:"A file of secret keys, as from \"reel keygen\". May be repeated."`
	Log      []string `placeholder:"ID" help:"Only the logs whose ids start with this. Each machine or sandbox uploads its own. May be repeated."`
	Since    moment   `placeholder:"TIME" help:"Only what was uploaded from this time on."`
	Session  *string  `placeholder:"ID" help:"Bring back this session, which has expired here, and nothing else. A unique prefix will do."`

	Follow   bool          `short:"f" help:"Keep pulling until stopped, through any outage."`
	Interval time.Duration `placeholder:"D" help:"With --follow, the pause between two pulls. The default is 30s."`

	ApplyRemovals bool     `help:"Also remove here what other machines say that they have removed. It prints a plan and asks first."`
	Notice        []string `placeholder:"ID" help:"With --apply-removals, only the notice with this id. May be repeated."`
	Yes           bool     `short:"y" help:"With --apply-removals, go ahead without asking."`
	Purge         bool     `help:"Also take what was removed here out of the objects that need the key for it, such as other machines'."`
}

func (c *pullCommand) Validate() error {
	isPartial := len(c.Log) > 0 || !c.Since.Time.IsZero()
	switch {
	case c.Interval != 0 && !c.Follow:
		return errors.New("--interval is for --follow")
	case c.Interval < 0:
		return errors.New("--interval must not be negative")
	case c.Follow && (isPartial || c.Session != nil || c.ApplyRemovals || c.Purge):
		return errors.New("--follow takes no other flag but --identity and --interval; run another pull beside it for that")
	case !c.ApplyRemovals && (c.Yes || len(c.Notice) > 0):
		return errors.New("--notice and --yes are for --apply-removals")
	case isPartial && (c.ApplyRemovals || c.Purge):
		return errors.New("--apply-removals and --purge need a pull of everything")
	case c.Session != nil && *c.Session == "": // as from a variable that is not set
		return errors.New("the session's id is empty")
	case c.Session != nil && (isPartial || c.ApplyRemovals || c.Purge):
		return errors.New("--session takes no other flag but --identity")
	}
	return nil
}

func (c *pullCommand) Run(a *app) error {
	ctx, stop := interruptible()
	defer stop()
	identities, err := bucket.ReadIdentities(c.Identity)
	if err != nil {
		return err
	}
	if c.Session != nil {
		return a.bringBack(ctx, *c.Session, identities)
	}
	pullingHeap.keep()
	if c.Follow {
		return c.follow(ctx, a)
	}
	pulled, err := a.flusher().Pull(ctx, bucket.PullRequest{Identities: identities, LogPrefixes: c.Log, Since: c.Since.Time})
	a.sayPulled(pulled)
	if pulled.Frames == 0 && err == nil {
		fmt.Println("Pulled nothing new.")
	}
	sayMended(pulled)
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted; run the pull again to go on from here")
	}
	if err != nil {
		return err
	}
	stop()
	return c.settleRemovals(a, pulled, identities)
}

func (a *app) sayPulled(pulled daemon.Pulled) {
	a.sayHealed(pulled.Healed)
	if pulled.Frames > 0 {
		fmt.Printf("Pulled %s (%s in %s).\n",
			term.Count(pulled.Sessions, "session"), term.Count(pulled.Frames, "event"), term.Count(pulled.Objects, "object"))
	}
}

func sayMended(pulled daemon.Pulled) {
	if pulled.Mended > 0 {
		fmt.Printf("Mended %s from the bucket.\n", term.Count(pulled.Mended, "frame"))
	}
}

func (c *pullCommand) follow(ctx context.Context, a *app) error {
	defer a.troubled.Store(false) // what it got past is no reason to fail when it is stopped
	f := a.flusher()
	f.NewProgress = nil
	return f.Follow(ctx, daemon.FollowRequest{
		IdentityFiles: c.Identity,
		Interval:      cmp.Or(c.Interval, followInterval),
		Pulled: func(pulled daemon.Pulled) {
			a.sayPulled(pulled)
			sayMended(pulled)
		},
		Noticed:   func(open []bucket.Notice) { listNotices(bucket.Notices{Open: open}) },
		Recovered: func() { a.say("The pull works again.") },
	})
}
