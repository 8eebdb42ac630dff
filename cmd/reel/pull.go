package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"filippo.io/age"

	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/heal"
	"github.com/reel/reel/internal/term"
	"github.com/reel/reel/ring/durable"
)

type keygenCommand struct {
	Output string `short:"o" required:"" placeholder:"FILE" help:"Where to write the secret key. It must not exist."`
}

func (c *keygenCommand) Run(a *app) error {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return err
	}
	text := fmt.Sprintf("# created: %s\n# public key: %s\n%s\n", time.Now().Format(time.RFC3339), identity.Recipient(), identity)
	if err := durable.PublishBytes(c.Output, []byte(text)); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and may be the only key to earlier uploads", c.Output)
	} else if err != nil {
		return err
	}
	a.say("The secret key is in %s. Keep it away from the machines that record. Add this recipient to upload.recipients:", c.Output)
	_, err = fmt.Println(identity.Recipient())
	return err
}

type pullCommand struct {
	Identity []string `short:"i" required:"" sep:"none" placeholder:"FILE" help:"A file of age secret keys. May be repeated."`
	Log      []string `placeholder:"ID" help:"Only the logs whose ids start so. May be repeated."`
	Since    moment   `placeholder:"TIME" help:"Only what was uploaded from this time on."`
}

func (c *pullCommand) Run(a *app) (err error) {
	ctx, stop := interruptible()
	defer stop()
	bar := term.NewProgress("Pulling", term.Bytes)
	p := bucket.Pull{Store: a.Store(), Logs: c.Log, Since: c.Since.Time, Progress: bar.Set, Warn: bar.Before(a.warn)}
	for _, path := range c.Identity {
		identities, err := readIdentities(path)
		if err != nil {
			return err
		}
		p.Identities = append(p.Identities, identities...)
	}
	p.Remote, err = bucket.Open(ctx, a.Home, a.Settings)
	if err != nil {
		return err
	}
	// The bucket's copies are exact, so they are tried before the agents' files.
	healer := a.Healer()
	healer.Import = nil
	if _, err := healer.Check(ctx, heal.Whole); err != nil {
		return err
	}
	outcome, err := healer.Heal(ctx)
	if err != nil {
		return err
	}
	a.sayHealed(outcome)
	view, err := a.view()
	if err != nil {
		return err
	}
	defer view.Close()
	err = p.Run(ctx, view)
	bar.Clear()
	if err == nil || p.Frames > 0 {
		fmt.Printf("Pulled %s in %s from %s.\n", term.Count(p.Frames, "frame"), term.Count(p.Objects, "object"), term.Count(p.Totals.Logs, "log"))
	}
	if p.Mended > 0 {
		fmt.Printf("Mended %s from the bucket.\n", term.Count(p.Mended, "frame"))
		err = errors.Join(err, a.RenewStaleLake(ctx))
	}
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted; run the pull again to go on from here")
	}
	return err
}

func readIdentities(path string) ([]age.Identity, error) {
	if strings.Contains(path, "AGE-SECRET-KEY-") {
		return nil, errors.New("--identity takes the name of a file, and not the key itself")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// The parser's own message can quote the line, which may be most of a secret.
	lines := strings.FieldsFunc(strings.TrimPrefix(string(text), "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' })
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	identities, err := age.ParseIdentities(strings.NewReader(strings.Join(lines, "\n")))
	if err != nil {
		return nil, fmt.Errorf("%s is not a UTF-8 file of age secret keys, which start with AGE-SECRET-KEY-", path)
	}
	return identities, nil
}
