package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/internal/record/emit"
)

type emitCommand struct {
	Event          string   `arg:"" help:"What happened, such as Deployed."`
	Detail         []string `sep:"none" placeholder:"K=V" help:"Add a detail. May be repeated."`
	Payload        string   `placeholder:"FILE" help:"Take the payload from a file, or from stdin with -."`
	Lines          bool     `help:"Append an event for each line of the payload, by default stdin. Empty lines are skipped."`
	Sync           bool     `help:"Print a number only once its event is on disk."`
	TS             moment   `name:"ts" placeholder:"TIME" help:"When it happened. The default is now."`
	Scope          string   `default:"emit" help:"What kind of source it comes from, such as ci."`
	CorrelationID  string   `name:"correlation-id" aliases:"session" placeholder:"ID" help:"The session that it belongs to. Also --session."`
	Handle         string   `placeholder:"NAME" help:"Who wrote it."`
	ActorKind      string   `enum:"user,agent,tool,system" default:"user" help:"One of: ${enum}."`
	DunbarLayer    int32    `placeholder:"N" help:"How wide its audience is. Reel only stores this."`
	AlarmImmediate bool     `aliases:"alarm" help:"Archive and upload it at once."`
}

func (c *emitCommand) Validate() error {
	for _, pair := range c.Detail {
		if key, _, ok := strings.Cut(pair, "="); !ok || key == "" {
			return fmt.Errorf("--detail %q must be KEY=VALUE", pair)
		}
	}
	e := c.event()
	return codec.CheckReserved(&e)
}

// event returns all but the payload.
func (c *emitCommand) event() codec.Event {
	e := codec.Event{
		Time: c.TS.Time, Scope: c.Scope, Name: c.Event, CorrelationID: c.CorrelationID, Handle: c.Handle,
		ActorKind: c.ActorKind, DunbarLayer: c.DunbarLayer, AlarmImmediate: c.AlarmImmediate, Detail: map[string]string{},
	}
	for _, pair := range c.Detail {
		key, value, _ := strings.Cut(pair, "=")
		e.Detail[key] = value
	}
	return e
}

func (c *emitCommand) Run(a *app) error {
	recordingHeap.keep()
	input, size, err := c.input()
	if err != nil {
		return err
	}
	w, err := a.flusher().Writer(context.Background())
	if err != nil {
		return err
	}
	defer w.Ring.Close()
	em := emit.Emitter{Writer: w, Store: a.Store(), Sync: c.Sync, Output: os.Stdout, Event: c.event()}
	if c.Lines {
		return em.Lines(input)
	}
	return em.One(input, size)
}

// input returns the payload's source, and its size if that is known.
func (c *emitCommand) input() (_ io.Reader, sizeBytes int64, err error) {
	if c.Payload == "" && !c.Lines {
		return strings.NewReader(""), 0, nil
	}
	file := os.Stdin
	if cmp.Or(c.Payload, "-") != "-" {
		file, err = os.Open(c.Payload)
		if err != nil {
			return nil, 0, err
		}
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		sizeBytes = info.Size()
	}
	return file, sizeBytes, nil
}
