package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/reel/reel/bench/report"
)

var errReadBack = errors.New("what was read back is not what was written")

// contender does the work of a row once for each turn, and returns what it measured.
type contender[T any] struct {
	name      string
	reference bool
	turn      func() (T, error)
	// check, if there is one, reads back what all the turns wrote.
	check func() error
	// missing says why it cannot take part.
	missing error
}

// plan says how often the contenders take a turn.
type plan struct {
	warmUp, rounds int
	// budget, if set, is how long a contender should take in all. One that
	// is slower sits out rounds, evenly, but has leastTurns turns.
	budget time.Duration
}

const leastTurns = 5

func (p plan) sitsOut(round, turns int, spent time.Duration) bool {
	return p.budget > 0 && turns*p.rounds > round*leastTurns && spent*time.Duration(p.rounds) > p.budget*time.Duration(round)
}

// takeTurns returns each contender's samples. The order changes in every round, so that nobody always follows the same one.
func takeTurns[T any](ctx context.Context, p plan, contenders []contender[T]) ([][]T, error) {
	samples, spent := make([][]T, len(contenders)), make([]time.Duration, len(contenders))
	for round := -p.warmUp; round < p.rounds; round++ {
		for _, i := range rand.Perm(len(contenders)) {
			c, began := contenders[i], time.Now()
			if c.missing != nil && inCI() {
				return nil, c.missing
			} else if c.missing != nil || round >= 0 && p.sitsOut(round, len(samples[i]), spent[i]) {
				continue
			}
			sample, err := c.turn()
			err = errors.Join(err, ctx.Err())
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			if round >= 0 {
				samples[i], spent[i] = append(samples[i], sample), spent[i]+time.Since(began)
			}
		}
	}
	return samples, checkAll(contenders)
}

func checkAll[T any](contenders []contender[T]) error {
	for _, c := range contenders {
		if c.check == nil || c.missing != nil {
			continue
		}
		if err := c.check(); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return nil
}

// summarize makes a series of one figure from each sample.
func summarize[T any](contenders []contender[T], samples [][]T, figure func(T) float64) (all []report.Series) {
	for i, c := range contenders {
		var series report.Series
		if c.missing != nil {
			series = report.Series{Name: c.name, Skipped: c.missing.Error()}
		} else {
			series = report.Of(c.name, each(samples[i], figure)...)
		}
		series.Reference = c.reference
		all = append(all, series)
	}
	return all
}

func each[From, To any](values []From, convert func(From) To) (converted []To) {
	for _, value := range values {
		converted = append(converted, convert(value))
	}
	return converted
}

// timed is a contender whose sample is one time.
type timed = contender[time.Duration]

// timeRow measures a row whose first contender is Reel.
func (h *harness) timeRow(work string, p plan, contenders ...timed) (report.Row, error) {
	if err := settle(h.dir); err != nil {
		return report.Row{}, err
	}
	samples, err := takeTurns(h.ctx, p, contenders)
	if err != nil {
		return report.Row{}, err
	}
	series := summarize(contenders, samples, func(d time.Duration) float64 { return float64(d) })
	return report.Row{Work: work, Unit: report.Nanoseconds, Series: series}, nil
}
