package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/internal/daemon"
	"github.com/reel/reel/internal/spool"
)

type flushCommand struct {
	Once         bool          `xor:"mode" help:"Flush everything now and exit. If a flusher is running, wait for it."`
	ExitWhenIdle bool          `xor:"mode" help:"Exit once nothing has been recorded for flush.idle in the settings."`
	Only         []string      `placeholder:"SINK" help:"Write only to this destination: ${sinks}. May be repeated."`
	Spool        []string      `sep:"none" placeholder:"DIR" help:"Also flush this spool: the folder that a sandbox records to. May be repeated."`
	Deadline     time.Duration `placeholder:"D" help:"Stop after this long. With --once, fail if anything is left by then."`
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
	if c.Once {
		catchingUpHeap.keep()
	} else {
		recordingHeap.keep()
	}
	f := a.flusher()
	f.Only = c.Only
	if err := cmp.Or(f.CheckOnly(), c.checkSpools()); err != nil {
		return err
	}
	f.Warn = func(err error) {
		f.Log().Warn(err.Error())
		a.warn(err)
	}
	err := c.run(ctx, a, f)
	if err != nil && !errors.Is(err, spool.ErrBusy) { // hooks race to start a flusher, and all but one lose
		f.Log().Error(err.Error())
	}
	return err
}

func (c *flushCommand) checkSpools() error {
	for _, dir := range c.Spool {
		_, err := spool.Spool(dir).InUse()
		mayComeLater := !c.Once && errors.Is(err, fs.ErrNotExist) // a flusher may be started before its sandbox
		if err != nil && !mayComeLater {
			return err
		}
	}
	return nil
}

func (c *flushCommand) run(ctx context.Context, a *app, f *daemon.Flusher) error {
	if !c.Once {
		// What a long-running flusher got past is no reason to fail when it is stopped.
		defer a.troubled.Store(false)
		return f.Run(ctx, c.Spool, c.ExitWhenIdle)
	}
	healed, err := f.RunOnce(ctx, c.Spool)
	a.sayHealed(healed)
	if len(c.Only) == 0 && c.Deadline == 0 && ctx.Err() == nil { // also after a failure, since a full disk may be its cause
		err = errors.Join(err, a.expire(ctx, f))
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("not done within %v; the rest is safe, and the next flush takes it up\n%w", c.Deadline, err)
	}
	return err
}
