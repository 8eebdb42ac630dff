package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/install"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/term"
)

type doctorCommand struct {
	Deep       bool          `help:"Check every stored block and every uploaded body, and not only some."`
	Fix        bool          `xor:"fix" help:"Capture and upload what is missing, and mend what is damaged."`
	AcceptLoss bool          `xor:"accept" help:"Mend all that can be, and record that the rest is known to be lost, so that it stops being a problem."`
	Bucket     bool          `xor:"fix,accept" help:"Audit every machine's log in the bucket, and not this home."`
	Quiet      time.Duration `name:"quiet-for" placeholder:"D" help:"With --bucket, let a session be open if its log has uploaded within this time."`
	Since      moment        `placeholder:"TIME" help:"With --bucket, let a session be open if its log last uploaded before this time."`
	JSON       bool          `name:"json" help:"Print one object."`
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
	// CheckedBytes of the archive's ArchiveBytes were compared with their checksums.
	CheckedBytes int64 `json:"checked_bytes"`
	ArchiveBytes int64 `json:"archive_bytes"`

	acceptedLoss bool
}

func (c *doctorCommand) Run(a *app) (err error) {
	ctx, stop := interruptible()
	defer stop()
	d := &doctor.Doctor{Home: a.Home, Settings: a.Settings, Depth: doctor.Metadata}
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
	result.Objects = d.Checked
	result.Bodies = d.Read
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
	installs, _ := install.Records(a.Home) // the status reports those that are damaged
	if len(installs) == 0 || slices.ContainsFunc(installs, func(r *install.Record) bool { return !r.Command.Overflow }) {
		result.problem(a.proveRecording())
		for _, sp := range a.Spools() {
			result.problem(sp.CheckMount())
		}
	}
	if a.onlyPulls() {
		result.Notes = append(result.Notes, "This home only pulls. To upload, it would need upload.recipients.")
	} else if err := a.proveUpload(ctx); err != nil {
		result.Problems = append(result.Problems, err.Error())
		d.Offline = true
	}
	checked, err := c.checkStore(ctx, a)
	result.problem(err)
	result.CheckedBytes = checked.Bytes
	result.ArchiveBytes = checked.TotalBytes
	view, err := a.view()
	if err != nil {
		return err
	}
	defer func() { view.Close() }()
	result.Findings, err = d.Examine(ctx, view)
	if err == nil && c.Fix {
		c.fix(ctx, a, d, result.Findings)
		fixed, viewErr := a.view()
		if viewErr != nil {
			return viewErr
		}
		view.Close()
		view = fixed
		result.Findings, err = d.Examine(ctx, view)
	}
	status := doctor.Look(a.Home, a.Settings, view)
	for log := range checked.Damaged { // in a home that is read-only, no mark says so
		status.Damaged(log)
	}
	for _, problem := range status.Problems {
		result.problem(errors.New(problem))
	}
	if err := doctor.VerifySpools(view).Problems; err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			result.problem(errors.New(line))
		}
	}
	for _, err := range a.flusher().DiagnoseSinks(ctx, view, c.Deep) {
		result.problem(err)
	}
	for _, err := range install.CheckLinks(a.Home, a.Settings) {
		result.problem(err)
	}
	result.Notes = append(result.Notes, status.ExclusionNotes...)
	result.acceptedLoss = status.AcceptedLoss
	if status.LogFile != "" {
		result.Notes = append(result.Notes, "The flusher's warnings are in "+status.LogFile)
	}
	if a.Settings.Upload.URL != "" && bucket.StateOf(a.Store(), a.Settings.Upload).Unconditional() {
		result.Notes = append(result.Notes, fmt.Sprintf("%s: %v. Reel looks before each upload.", a.Settings.Upload.URL, upload.ErrUnconditional))
	}
	for _, r := range installs {
		if problem := r.Check(ctx, view, a.Settings); problem != nil {
			result.problem(problem)
		} else if advice := r.Advice(a.Home); advice != "" {
			result.Notes = append(result.Notes, advice)
		} else {
			result.Recording = append(result.Recording, r.File)
		}
	}
	if len(installs) == 0 && len(result.Problems) == 0 {
		result.Notes = append(result.Notes, `No hooks are installed for this home. "reel install claude" adds them; so do codex and gemini.`)
	}
	return cmp.Or(err, ctx.Err())
}

func (d *diagnosis) problem(err error) {
	if err != nil && !slices.Contains(d.Problems, err.Error()) {
		d.Problems = append(d.Problems, err.Error())
	}
}

func (c *doctorCommand) fix(ctx context.Context, a *app, d *doctor.Doctor, findings []doctor.Finding) {
	objects, logs := d.Resend(ctx, findings, a.warn)
	if objects > 0 {
		a.say("Uploaded %s again.", term.Count(objects, "object"))
	}
	if logs > 0 {
		a.say("Uploaded %s that came from another bucket.", term.Count(logs, "log"))
	}
	files := doctor.Transcripts(findings)
	for _, request := range capture.Unfinished(a.Spools()[0]) {
		files = append(files, importer.File{Request: request})
	}
	if len(files) > 0 {
		totals, err := a.flusher().Import(ctx, files)
		a.say("Captured %s.", term.Count(totals.Changed, "transcript"))
		if err != nil {
			a.warn(err)
		}
	}
	if err := a.flusher().FlushAll(ctx, a.Spools()); err != nil {
		a.warn(err)
	}
}

// proveRecording opens the ring as a hook would, creating it if need be.
func (a *app) proveRecording() error {
	r, err := a.flusher().OpenRing(a.Spools()[0])
	if err != nil {
		return fmt.Errorf("hooks cannot use the ring: %w", err)
	}
	return r.Close()
}

// onlyPulls reports whether the bucket is set only to be read, and has been.
func (a *app) onlyPulls() bool {
	view, err := a.view()
	if err != nil {
		return false
	}
	defer view.Close()
	return doctor.OnlyPulls(a.Home, a.Settings, view)
}

func (a *app) proveUpload(ctx context.Context) error {
	if u := a.Settings.Upload; u.URL == "" && u.Endpoint == "" && len(u.Recipients) == 0 || a.Settings.Check(config.UploadTable) != nil {
		return nil
	}
	r, err := bucket.Open(ctx, a.Home, a.Settings)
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
		fmt.Println("PROBLEM", term.Escape(problem))
	}
	for _, finding := range result.Findings {
		fmt.Println("PROBLEM", term.Escape(finding.String()))
	}
	if len(result.Findings)+len(result.Problems) > 0 {
		return
	}
	checked := fmt.Sprintf("%s in order, %d of them read and compared with their digests", term.Count(result.Objects, "object"), result.Bodies)
	if result.ArchiveBytes > 0 {
		fmt.Printf("OK: checked %s of the archive's %s.\n", term.Size(result.CheckedBytes), term.Size(result.ArchiveBytes))
	}
	switch {
	case c.Bucket:
		fmt.Printf("OK: %s.\n", checked)
	case a.Settings.Upload.URL == "" && result.acceptedLoss:
		fmt.Println("OK: nothing is missing but what was accepted as lost. No bucket is set, so the record is on this machine only.")
	case a.Settings.Upload.URL == "":
		fmt.Println("OK: nothing is missing. No bucket is set, so the record is on this machine only.")
	case len(a.Settings.Upload.Recipients) == 0:
		fmt.Printf("OK: %s has all that was pulled.\n", term.Escape(a.Settings.Upload.URL))
	default:
		fmt.Printf("OK: an upload to %s would succeed; %s.\n", term.Escape(a.Settings.Upload.URL), checked)
	}
}
