package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/term"
	"github.com/reel/reel/internal/web"
)

const (
	loopback = "127.0.0.1"
	// usualPort keeps bookmarks working. It spells "reel" on a telephone.
	usualPort = "7335"
)

type uiCommand struct {
	Listen string `placeholder:"ADDR" help:"Listen on HOST:PORT, or on this port of 127.0.0.1. The default is 7335, or any port if that is taken."`
	NoOpen bool   `help:"Only print the address, and open no browser."`
}

func (*uiCommand) Help() string { return examples("reel ui", "reel ui --listen 8080 --no-open") }

func (c *uiCommand) Validate() error {
	_, _, err := c.hostAndPort()
	return err
}

// hostAndPort takes a missing host for loopback, where other programs would take every interface.
func (c *uiCommand) hostAndPort() (host, port string, err error) {
	host, port, err = net.SplitHostPort(c.Listen)
	if err != nil {
		port = c.Listen
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil && c.Listen != "" {
		return "", "", fmt.Errorf("--listen takes a port, such as 8080, or a host and a port, such as 127.0.0.1:8080, and not %q", c.Listen)
	}
	if host == "" {
		host = loopback
	}
	return host, port, nil
}

func (c *uiCommand) listen() (net.Listener, error) {
	host, port, _ := c.hostAndPort()
	if c.Listen != "" {
		return net.Listen("tcp", net.JoinHostPort(host, port))
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, usualPort))
	if errors.Is(err, syscall.EADDRINUSE) {
		return net.Listen("tcp", net.JoinHostPort(host, "0"))
	}
	return listener, err
}

func (c *uiCommand) Run(a *app) error {
	listener, err := c.listen()
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	pagesHeap.keep()
	ctx, stop := interruptible()
	defer stop()
	bound := *listener.Addr().(*net.TCPAddr)
	server := web.New(c.options(a, bound.IP))
	origin := originOf(bound)
	fmt.Println(origin + server.Entrance())
	if !bound.IP.IsLoopback() {
		a.say("Other machines can reach %s, and nothing is encrypted. An SSH tunnel to the default address is safer.", &bound)
	}
	a.say("Whoever has that address can read all that is recorded. Ctrl-C stops the server.")
	go c.prepare(ctx, a, server, origin)
	return server.Serve(ctx, listener)
}

func originOf(bound net.TCPAddr) string {
	if bound.IP.IsUnspecified() {
		bound.IP = net.ParseIP(loopback)
	}
	return "http://" + bound.String()
}

func (c *uiCommand) options(a *app, ip net.IP) web.Options {
	var said sync.Map
	flusher := a.flusher()
	flusher.Warn = func(err error) { // each request would say it again
		if _, isSaid := said.LoadOrStore(err.Error(), true); !isSaid {
			a.say("reel: %v", err)
		}
	}
	host, _, _ := c.hostAndPort()
	o := web.Options{Home: a.Home, Settings: a.Settings, Record: flusher, HostNames: []string{host}}
	if name, err := os.Hostname(); err == nil && !ip.IsLoopback() {
		o.HostNames = append(o.HostNames, name)
	}
	if usual, err := config.FindHome(""); err != nil || usual != a.Home {
		o.Program = "reel --home " + term.ShellQuote(filepath.Clean(string(a.Home)))
	}
	return o
}

// prepare opens the browser once its first page will not have to wait.
func (c *uiCommand) prepare(ctx context.Context, a *app, server *web.Server, origin string) {
	bar := term.NewProgress("Indexing new sessions", term.Bytes)
	err := server.Prepare(ctx, bar.Set)
	bar.Clear()
	if !c.NoOpen && ctx.Err() == nil {
		go a.openBrowser(server, origin)
	}
	if err == nil {
		err = server.PrepareFirstScreens(ctx)
	}
	if err != nil && ctx.Err() == nil {
		a.say("reel: %v", err)
	}
}

func (a *app) openBrowser(server *web.Server, origin string) {
	program := os.Getenv("BROWSER")
	switch {
	case program != "":
	case runtime.GOOS == "darwin":
		program = "open"
	default:
		program = "xdg-open"
	}
	path, revoke := server.EntranceForOne()
	browser := exec.Command(program, origin+path)
	browser.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that Ctrl-C does not close it
	if err := browser.Run(); err != nil {
		revoke()
		a.say("No browser was opened (%v). Open that address yourself.", err)
	}
}
