package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/daemon"
	"github.com/reel/reel/internal/index"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/term"
	"github.com/reel/reel/ring/durable"
)

const caveat = "passes these checks. Only the API can say whether it accepts the session."

type repairCommand struct {
	File   string   `arg:"" help:"The transcript."`
	Output string   `short:"o" placeholder:"FILE" help:"Write a new file, or - for stdout, and leave the original as it is."`
	DryRun bool     `help:"Say what would change, and write nothing."`
	Strip  []string `enum:"thinking,advisor" placeholder:"KIND" help:"Also remove all thinking, all advisor blocks, or both: thinking,advisor."`
}

func (c *repairCommand) Run(a *app) error {
	file, err := importer.Named(c.File)
	if err != nil {
		return err
	}
	var original *repair.Original
	if c.Output == "" && !c.DryRun {
		original, err = repair.Still(file.Path)
		if err != nil {
			return err
		}
	}
	view, err := a.wholeView()
	if err != nil {
		return err
	}
	defer view.Close()
	subject, err := (&repair.Finder{View: view, Spool: a.Spools()[0]}).Open(file.Request)
	if err != nil {
		return err
	}
	defer subject.Close()
	switch {
	case c.DryRun:
		changes, err := subject.Repair(io.Discard, c.Strip)
		if err == nil {
			c.report(os.Stdout, changes, "Nothing was written. With these changes the file "+caveat)
		}
		return err
	case original == nil:
		return c.toOutput(subject)
	default:
		return c.inPlace(a, subject, original, file.Path)
	}
}

func (c *repairCommand) report(w io.Writer, changes []transcript.Change, outcome string) {
	for _, change := range changes {
		fmt.Fprintf(w, "%s:%d: %s\n", term.Escape(c.File), change.Line, term.Escape(change.What))
	}
	if len(changes) == 0 {
		outcome = "Nothing to change: " + c.File + " " + caveat
	}
	fmt.Fprintln(w, term.Escape(outcome))
}

func (c *repairCommand) toOutput(subject *repair.Subject) (err error) {
	var changes []transcript.Change
	report := os.Stdout
	if c.Output == "-" {
		report = os.Stderr
		changes, err = subject.Repair(os.Stdout, c.Strip)
	} else {
		err = durable.Publish(c.Output, func(f *os.File) (err error) {
			changes, err = subject.Repair(f, c.Strip)
			return err
		})
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w, and -o never overwrites", c.Output, fs.ErrExist)
	}
	if err == nil {
		c.report(report, changes, "The original is untouched, and the new file "+caveat)
	}
	return err
}

func (c *repairCommand) inPlace(a *app, subject *repair.Subject, original *repair.Original, path string) error {
	flusher := a.flusher()
	changes, backup, err := subject.RepairInPlace(original, c.Strip, func() error { return flusher.RecordFile(path) })
	changed := backup != ""
	if err != nil && !changed {
		return err
	}
	c.report(os.Stdout, changes, fmt.Sprintf("The original is recorded, and kept as %s. The file now %s", backup, caveat))
	return errors.Join(err, a.recordAgain(path, changed))
}

// recordAgain brings the record and status up to a file that was changed, here or by hand.
func (a *app) recordAgain(path string, changed bool) error {
	if !changed && !index.NeedsRepair(a.Store(), path) {
		return nil
	}
	if err := a.flusher().RecordFile(path); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), daemon.ReaderWait)
	defer cancel()
	if err := a.flusher().CatchUp(ctx, spool.CheckCursor); err != nil {
		a.say("Status may lag until the next flush: %v", err)
	}
	return nil
}
