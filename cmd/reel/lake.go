package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/reel/reel/flush/lake"
	"github.com/reel/reel/internal/daemon"
	"github.com/reel/reel/internal/term"
)

type lakeCommand struct {
	Snapshots lakeSnapshotsCommand `cmd:"" help:"List the snapshots that \"reel query --at\" can go back to."`
	Compact   lakeCompactCommand   `cmd:"" help:"Move inlined rows to Parquet and merge small files. Every snapshot stays."`
	Expire    lakeExpireCommand    `cmd:"" help:"Drop old snapshots, and the files that none needs. Every row stays."`
	Rebuild   lakeRebuildCommand   `cmd:"" help:"Replace the lake with one made from the archive, without the old snapshots."`
}

// onLake runs work until it is interrupted, if the settings have the lake on.
func (a *app) onLake(work func(context.Context) error) error {
	if !a.Settings.Lake.Enabled {
		return daemon.ErrNoLake
	}
	ctx, stop := interruptible()
	defer stop()
	return work(ctx)
}

// readLake is onLake for a command that must also work on a read-only home.
func (a *app) readLake(work func(context.Context, *daemon.LakeView) error) error {
	return a.onLake(func(ctx context.Context) error {
		// A terminal that closes must not leave a scratch lake behind.
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
		view, err := a.flusher().ViewLake(ctx)
		if err != nil {
			return err
		}
		defer func() {
			if err := view.Close(); err != nil {
				a.warn(err)
			}
		}()
		return work(ctx, view)
	})
}

type lakeSnapshotsCommand struct {
	JSON bool `name:"json" help:"Print an object a line."`
}

type snapshotObject struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	Changes string    `json:"changes"`
}

func (c *lakeSnapshotsCommand) Run(a *app) error {
	// The view is closed before printing, since a closed pipe ends the process.
	var snapshots []lake.Snapshot
	err := a.readLake(func(ctx context.Context, view *daemon.LakeView) (err error) {
		snapshots, err = view.Lake().Snapshots(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if c.JSON {
		for _, s := range snapshots {
			if err := printJSON(snapshotObject(s)); err != nil {
				return err
			}
		}
		return nil
	}
	table := term.NewTable(os.Stdout, term.ScreenOf(os.Stdout),
		term.Column{Name: "SNAPSHOT", Number: true},
		term.Column{Name: "TIME"},
		term.Column{Name: "CHANGES", Cut: term.CutEnd},
	)
	for _, s := range snapshots {
		table.Row(fmt.Sprint(s.ID), term.Time(s.Time), s.Changes)
	}
	return table.Flush()
}

type lakeCompactCommand struct{}

func (lakeCompactCommand) Run(a *app) error {
	return a.onLake(func(ctx context.Context) error {
		if err := a.flusher().CatchUpLake(ctx); err != nil {
			return err
		}
		done, err := a.flusher().Lake().Compact(ctx)
		if err == nil {
			fmt.Printf("Moved %s to Parquet, and merged %s.\n", term.Count(done.FlushedRows, "inlined row"), term.Count(done.MergedFiles, "file"))
		}
		return err
	})
}

type lakeExpireCommand struct {
	OlderThan moment `placeholder:"T" help:"An age such as 7d or 0s, or a time. The default is lake.keep in the settings, at first 7d."`
}

func (c *lakeExpireCommand) Run(a *app) error {
	before := c.OlderThan.Time
	if before.IsZero() {
		before = time.Now().Add(-a.Settings.Lake.Keep.Duration)
	}
	return a.onLake(func(ctx context.Context) error {
		done, err := a.flusher().Lake().Expire(ctx, before)
		if err != nil {
			return err
		}
		fmt.Printf("Dropped %s, and removed %s.\n", term.Count(done.Snapshots, "snapshot"), term.Count(done.Files, "file"))
		if done.InUse {
			a.say("The lake is in use, so its old files stay until the next time.")
		}
		return nil
	})
}

type lakeRebuildCommand struct{}

func (lakeRebuildCommand) Run(a *app) error {
	return a.onLake(func(ctx context.Context) error {
		if err := a.flusher().RebuildLake(ctx); err != nil {
			return err
		}
		fmt.Println("Rebuilt", term.Escape(string(a.flusher().Lake())))
		return nil
	})
}
