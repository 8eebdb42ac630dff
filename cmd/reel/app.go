package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/daemon"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

// errSaid is a failure that the command's own output has explained.
var errSaid = errors.New("problems were found")

// app is what every command shares.
type app struct {
	Home     config.Home
	Settings config.Settings
	troubled atomic.Bool
}

func newApp(homeFlag string) (a *app, err error) {
	a = &app{}
	a.Home, err = config.FindHome(homeFlag)
	if err == nil {
		a.Settings, _ = a.Home.Settings() // a mistake stops only what it bears on
	}
	return a, err
}

// flusher returns a flusher for the home that reports to the terminal.
func (a *app) flusher() *daemon.Flusher {
	return &daemon.Flusher{
		Home:        a.Home,
		Settings:    a.Settings,
		Warn:        a.warn,
		NewProgress: func(label string, unit term.Unit) daemon.Progress { return term.NewProgress(label, unit) },
	}
}

func (a *app) Store() store.Store { return a.flusher().Store() }

func (a *app) Spools() []spool.Spool { return a.flusher().Spools() }

func (a *app) view() (*store.View, error) { return a.flusher().View() }

func (a *app) wholeView() (*store.View, error) { return a.flusher().WholeView(context.Background()) }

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

// warnUnlessAbsent is for the folders of an agent that may not have run yet.
func (a *app) warnUnlessAbsent(err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		a.warn(err)
	}
}

// interruptible returns a context that the first SIGINT or SIGTERM ends. A second ends the process.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func printJSON(value any) error { return term.WriteJSON(os.Stdout, value) }
