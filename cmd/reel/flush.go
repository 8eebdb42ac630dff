package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/internal/daemon"
	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/heal"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/spool"
)

// flusherHeapBytes makes the collector work harder, rather than let the heap double. A huge frame may still exceed it.
const flusherHeapBytes = 90 << 20

type flushCommand struct {
	Once         bool          `xor:"mode" help:"Flush everything now and exit. Beside a running flusher, wait for it to catch up."`
	ExitWhenIdle bool          `xor:"mode" help:"Exit once nothing has been recorded for the idle time in the settings."`
	Only         []string      `placeholder:"SINK" help:"Run only this sink."`
	Spool        []string      `sep:"none" placeholder:"DIR" help:"Serve this spool as well. May be repeated."`
	Deadline     time.Duration `placeholder:"D" help:"Stop after this long. With --once, it is a failure not to be done by then."`
}

func (c *flushCommand) Validate() (err error) {
	for _, sink := range c.Only {
		if !slices.Contains(daemon.Sinks(), sink) {
			return fmt.Errorf("--only %q: the sinks are %s", sink, strings.Join(daemon.Sinks(), ", "))
		}
	}
	if c.Deadline < 0 {
		return errors.New("--deadline must not be negative")
	}
	for i := 0; i < len(c.Spool) && err == nil; i++ {
		c.Spool[i], err = filepath.Abs(c.Spool[i])
	}
	return err
}

func (c *flushCommand) Run(a *app) error {
	ctx, stop := interruptible()
	defer stop()
	if c.Deadline > 0 {
		ctx, stop = context.WithTimeout(ctx, c.Deadline)
		defer stop()
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(flusherHeapBytes)
	}
	a.Only = c.Only
	if err := a.CheckOnly(); err != nil {
		return err
	}
	for _, dir := range c.Spool {
		// A running flusher may be started before its sandbox.
		if _, err := spool.Spool(dir).InUse(); err != nil && (c.Once || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	a.Warn = func(err error) {
		a.Log().Warn(err.Error())
		a.warn(err)
	}
	err := c.run(ctx, a)
	if err != nil && !errors.Is(err, spool.ErrBusy) { // hooks race to start a flusher, and all but one lose
		a.Log().Error(err.Error())
	}
	return err
}

func (c *flushCommand) run(ctx context.Context, a *app) error {
	if !c.Once {
		// What a long-running flusher got past is no reason to fail when it is stopped.
		defer a.troubled.Store(false)
		return a.Run(ctx, c.Spool, c.ExitWhenIdle)
	}
	var err error
	if files, _ := importer.Find(a.Settings.Transcripts.Folders, a.warnUnlessAbsent); len(files) > 0 {
		_, err = a.importFiles(ctx, files)
	}
	// It comes first, so that no sink gets a tombstone for what can be mended. Whoever sets a deadline has no time for it.
	if len(c.Only) == 0 && c.Deadline == 0 {
		outcome, healErr := a.CheckAndHeal(ctx, heal.Sweep, false)
		a.sayHealed(outcome)
		err = errors.Join(err, healErr)
	}
	err = errors.Join(err, a.FlushAll(ctx, a.Spools(c.Spool...)))
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("not done within %v; the rest is safe, and the next flush takes it up\n%w", c.Deadline, err)
	}
	if err == nil && len(c.Only) == 0 && len(doctor.Saved(a.Store())) > 0 {
		return a.Detect(ctx) // status must not go on showing what this has mended
	}
	return err
}

// warnUnlessAbsent lets the settings name the folder of an agent that has not run yet.
func (a *app) warnUnlessAbsent(err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		a.Warn(err)
	}
}
