package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/health"
	"github.com/reel/reel/internal/install"
	"github.com/reel/reel/internal/plain"
	"github.com/reel/reel/internal/remote"
)

type doctorCommand struct {
	Deep   bool          `help:"Compare every uploaded body with its digest, and not a sample."`
	Fix    bool          `xor:"scope" help:"Capture and upload what is missing, and replace what is damaged."`
	Bucket bool          `xor:"scope" help:"Audit every machine's log in the bucket, and not this home."`
	Quiet  time.Duration `name:"quiet-for" placeholder:"D" help:"With --bucket, let a session be open if its log has uploaded within this time."`
	Since  moment        `placeholder:"TIME" help:"With --bucket, let a session be open if its log last uploaded before this time."`
	JSON   bool          `name:"json" help:"Print one object."`
}

type diagnosis struct {
	Findings []doctor.Finding `json:"findings"`
	// Problems are those that are no detector's: of the settings, the bucket's setup, or the status.
	Problems []string `json:"problems"`
	// Notes are no failure, and Recording has the files of the hooks that were seen to work.
	Notes     []string `json:"notes"`
	Recording []string `json:"recording"`
	Objects   int      `json:"objects"`
	Bodies    int      `json:"bodies_checked"`
}

func (c *doctorCommand) Run(a *app) (err error) {
	ctx, stop := interruptible()
	defer stop()
	d := &doctor.Doctor{Store: a.Store(), Settings: a.Settings, Depth: doctor.Metadata}
	if c.Deep {
		d.Depth = doctor.Deep
	}
	result := diagnosis{Problems: []string{}, Notes: []string{}, Recording: []string{}}
	if c.Bucket {
		result.Findings, err = d.ExamineBucket(ctx, c.Since.Time, c.Quiet)
	} else {
		err = c.examineHome(ctx, a, d, &result)
	}
	if err != nil {
		return err
	}
	result.Objects, result.Bodies = d.Checked, d.Read
	if c.JSON {
		err = printJSON(result)
	} else {
		c.print(a, result)
		for _, note := range result.Notes {
			tell("NOTE %s", note)
		}
	}
	if err == nil && len(result.Findings)+len(result.Problems) > 0 {
		return errSaid
	}
	return err
}

func (c *doctorCommand) examineHome(ctx context.Context, a *app, d *doctor.Doctor, result *diagnosis) error {
	installs, err := install.Records(a.Home)
	result.problem(err)
	if len(installs) == 0 || slices.ContainsFunc(installs, func(r *install.Record) bool { return !r.Command.Overflow }) {
		result.problem(a.proveRecording())
		for _, sp := range a.Spools() {
			result.problem(sp.CheckMount())
		}
	}
	if err := a.proveUpload(ctx); err != nil {
		result.Problems, d.Offline = append(result.Problems, err.Error()), true
	}
	view, err := a.view()
	if err != nil {
		return err
	}
	defer func() { view.Close() }()
	if result.Findings, err = d.Examine(ctx, view); err == nil && c.Fix {
		c.fix(ctx, a, d, result.Findings)
		fixed, viewErr := a.view()
		if viewErr != nil {
			return viewErr
		}
		view.Close()
		view = fixed
		result.Findings, err = d.Examine(ctx, view)
	}
	result.Problems = append(result.Problems, health.Look(a.Home, a.Settings, view).Problems...)
	for _, r := range installs {
		if problem := r.Check(ctx, view, a.Settings); problem != nil {
			result.problem(problem)
		} else if advice := r.Advice(a.Home); advice != "" {
			result.Notes = append(result.Notes, advice)
		} else {
			result.Recording = append(result.Recording, r.File)
		}
	}
	if len(installs) == 0 {
		result.Notes = append(result.Notes, `No hooks are installed for this home. "reel install claude" adds them; so do codex and gemini.`)
	}
	return cmp.Or(err, ctx.Err())
}

func (d *diagnosis) problem(err error) {
	if err != nil {
		d.Problems = append(d.Problems, err.Error())
	}
}

func (c *doctorCommand) fix(ctx context.Context, a *app, d *doctor.Doctor, findings []doctor.Finding) {
	if sent := d.Resend(ctx, findings, a.warn); sent > 0 {
		a.say("Uploaded %s again.", plain.Count(sent, "object"))
	}
	if files := doctor.Transcripts(findings); len(files) > 0 {
		totals, err := a.importFiles(ctx, files)
		if a.say("Captured %s.", plain.Count(totals.Changed, "transcript")); err != nil {
			a.warn(err)
		}
	}
	if err := a.FlushAll(ctx, a.Spools()); err != nil {
		a.warn(err)
	}
}

// proveRecording opens the ring as a hook would, creating it if need be.
func (a *app) proveRecording() error {
	r, err := a.OpenRing(a.Spools()[0])
	if err != nil {
		return fmt.Errorf("hooks cannot use the ring: %w", err)
	}
	return r.Close()
}

func (a *app) proveUpload(ctx context.Context) error {
	if u := a.Settings.Upload; u.URL == "" && u.Endpoint == "" && len(u.Recipients) == 0 {
		return nil
	}
	r, err := remote.Open(ctx, a.Store(), a.Settings.Upload)
	if err == nil {
		err = r.Prove(ctx)
	}
	if err != nil {
		return fmt.Errorf("an upload would fail: %w", err)
	}
	return nil
}

func (c *doctorCommand) print(a *app, result diagnosis) {
	for _, file := range result.Recording {
		tell("OK: the hooks in %s work.", file)
	}
	for _, problem := range result.Problems {
		fmt.Println("PROBLEM", plain.Text(problem))
	}
	for _, finding := range result.Findings {
		fmt.Println("PROBLEM", plain.Text(finding.String()))
	}
	if len(result.Findings)+len(result.Problems) > 0 {
		return
	}
	checked := fmt.Sprintf("%s in order, %d of them read and compared with their digests", plain.Count(result.Objects, "object"), result.Bodies)
	switch {
	case c.Bucket && result.Objects == 0:
		fmt.Printf("There are no logs under %s.\n", plain.Text(a.Settings.Upload.URL))
	case c.Bucket:
		fmt.Printf("OK: %s.\n", checked)
	case a.Settings.Upload.URL == "":
		fmt.Println("OK: nothing is missing. No bucket is set, so the record is on this machine only.")
	default:
		fmt.Printf("OK: an upload to %s would succeed; %s.\n", plain.Text(a.Settings.Upload.URL), checked)
	}
}
