package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/reel/reel/bench/load"
)

// child is a running worker, which ends when its input does.
type child struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *json.Decoder
}

// startChild returns once the worker is ready. The wrapper, if any, is a command that runs it.
func (h *harness) startChild(wrapper []string, arguments ...string) (*child, error) {
	words := slices.Concat(wrapper, []string{filepath.Join(h.bin, "bench", "worker")}, arguments)
	cmd := h.command(words[0], words[1:]...)
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		return nil, err
	}
	c := &child{cmd: cmd, input: input, output: json.NewDecoder(output)}
	if err := c.output.Decode(new(struct{})); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	return c, nil
}

func (c *child) stop() error { return errors.Join(c.input.Close(), c.cmd.Wait()) }

// team is the writers of one log.
type team []*child

// startTeam returns those that it started, even with an error.
func (h *harness) startTeam(l openLog, size int, wrapper []string) (t team, err error) {
	for number := range size {
		c, err := h.startChild(wrapper, "write", l.kind.Name, l.dir, fmt.Sprint(number))
		if err != nil {
			return t, err
		}
		t = append(t, c)
	}
	return t, nil
}

func (t team) stop() error {
	errs := make([]error, len(t))
	var stopping sync.WaitGroup
	for i, c := range t {
		stopping.Go(func() { errs[i] = c.stop() })
	}
	stopping.Wait()
	return errors.Join(errs...)
}

func (t team) send(order load.Order) (err error) {
	for _, c := range t {
		err = errors.Join(err, json.NewEncoder(c.input).Encode(order))
	}
	return err
}

// tally sums up the reports of a team's writers.
type tally struct {
	load.Report
	// fewest is how many appends the writer with the least made in the window.
	fewest, writers int
}

// each is the window over the appends made in it.
func (t tally) each() float64 { return float64(t.Took) / float64(max(1, t.InWindow)) }

// shortfall is an even share of the appends over the smallest.
func (t tally) shortfall() float64 {
	return float64(t.InWindow) / float64(t.writers) / float64(max(1, t.fewest))
}

func (t tally) longest() float64 { return float64(t.Longest) }

func (t team) obey(order load.Order) (tally, error) {
	if err := t.send(order); err != nil {
		return tally{}, err
	}
	total := tally{fewest: math.MaxInt, writers: len(t)}
	for _, c := range t {
		var r load.Report
		if err := c.output.Decode(&r); err != nil {
			return tally{}, fmt.Errorf("a writer failed: %w", err)
		}
		total.Appends += r.Appends
		total.InWindow += r.InWindow
		total.Took = max(total.Took, r.Took)
		total.Longest = max(total.Longest, r.Longest)
		total.fewest = min(total.fewest, r.InWindow)
	}
	return total, nil
}
