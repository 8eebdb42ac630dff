package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/daemon"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

// settleLimit bounds how long a reader waits for overflow files to reach the log.
const settleLimit = 30 * time.Second

// errSaid is a failure that the command's own output has explained.
var errSaid = errors.New("problems were found")

// app is what every command shares.
type app struct {
	*daemon.Flusher
	troubled atomic.Bool
}

func newApp(homeFlag string) (a *app, err error) {
	a = &app{Flusher: &daemon.Flusher{}}
	a.Warn = a.warn
	a.Home, err = config.FindHome(homeFlag)
	if err == nil {
		a.Settings, _ = a.Home.Settings() // a mistake stops only what it bears on
	}
	return a, err
}

// sayMistakes changes no exit status. Status and the doctor count them as problems.
func (a *app) sayMistakes() {
	for _, mistake := range a.Settings.Mistakes {
		a.say("reel: %v; %s", mistake.Err, mistake.Remedy())
	}
}

// say prints a line for the user that is not a result.
func (a *app) say(format string, arguments ...any) {
	fmt.Fprintln(os.Stderr, term.Escape(fmt.Sprintf(format, arguments...)))
}

// warn prints a problem, and makes the exit status 1.
func (a *app) warn(err error) {
	a.troubled.Store(true)
	for line := range strings.SplitSeq(err.Error(), "\n") {
		a.say("reel: %s", line)
	}
}

func (a *app) view() (*store.View, error) { return a.Store().View(a.Spools()...) }

// wholeView is the view once overflow files have joined the log, with a warning
// for whatever cannot be in it.
func (a *app) wholeView() (*store.View, error) {
	ctx, cancel := context.WithTimeout(context.Background(), settleLimit)
	defer cancel()
	view, err := a.view()
	if err != nil {
		return nil, err
	}
	drained := false
	undrained := map[spool.Spool]bool{}
	for _, sp := range view.Spools {
		waiting, _ := sp.Overflows()
		if len(waiting) == 0 || sp.Err != nil {
			continue
		}
		drained = true
		err := a.Drain(ctx, sp.Spool)
		undrained[sp.Spool] = store.WriteForbidden(err)
		if err != nil && !undrained[sp.Spool] {
			a.warn(fmt.Errorf("leaving out %s: %w", term.Count(len(waiting), "overflow file"), err))
		}
	}
	if err := view.Unreadable(); err != nil {
		a.warn(err)
	}
	if !drained {
		return view, nil
	}
	view.Close()
	view, err = a.view()
	if err != nil {
		return nil, err
	}
	for _, sp := range view.Spools {
		if !undrained[sp.Spool] {
			continue
		}
		if err := view.AddOverflows(sp); err != nil {
			a.warn(err)
		}
	}
	return view, nil
}

// interruptible returns a context that the first SIGINT or SIGTERM ends. A second ends the process.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func printJSON(value any) error { return term.WriteJSON(os.Stdout, value) }
