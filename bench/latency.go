package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/reel/reel/bench/peer"
	"github.com/reel/reel/bench/report"
)

const arrivalsPerSecond = 5000

// latencyAtFixedRate takes its percentiles over all turns together. They fit
// in the ring, which is never released, since that would be one more sync.
func latencyAtFixedRate(h *harness) (rows []report.Row, err error) {
	lines := fixedLines(1<<10, h.syncBytes())
	err = h.withLogs(h.beside(defaultRing), func(logs []openLog) error {
		contenders := each(logs, func(l openLog) contender[[]float64] {
			return contender[[]float64]{name: l.kind.Name, turn: func() ([]float64, error) { return appendOnSchedule(l, lines) }}
		})
		samples, err := takeTurns(h.ctx, plan{warmUp: 1, rounds: 3}, contenders)
		if err != nil {
			return err
		}
		pooled := each(samples, func(turns [][]float64) [][]float64 { return [][]float64{slices.Concat(turns...)} })
		for _, percent := range []float64{50, 99, 99.9} {
			rows = append(rows, report.Row{
				Name: fmt.Sprint("p", percent), Work: fmt.Sprintf("p%v of appending 1 KiB %d times a second", percent, arrivalsPerSecond),
				Unit: report.Nanoseconds, Charted: percent == 99,
				Series: summarize(contenders, pooled, func(all []float64) float64 { return report.Quantile(all, percent/100) }),
			})
		}
		return nil
	})
	return rows, err
}

// appendOnSchedule syncs once, half-way and beside the appends, as a flusher would.
func appendOnSchedule(l openLog, lines [][]byte) ([]float64, error) {
	const interval = time.Second / arrivalsPerSecond
	runtime.GC()
	synced := make(chan error, 1)
	time.AfterFunc(interval*time.Duration(len(lines)/2), func() { synced <- l.Sync() })
	nanos, err := onSchedule(len(lines), interval, time.Now, func(i int) error { return l.Append(lines[i]) })
	err = errors.Join(err, <-synced)
	if err != nil {
		return nil, err
	}
	err = readBack(l, lines)
	if err == nil && l.kind.Name == peer.JetStream.Name {
		err = l.Release() // or its consumer would stay
	}
	return nanos, err
}

// onSchedule times each call from when it was due, so a stall counts against all that queue behind it.
func onSchedule(count int, interval time.Duration, now func() time.Time, call func(int) error) ([]float64, error) {
	nanos, due := make([]float64, count), now()
	for i := range nanos {
		for due = due.Add(interval); now().Before(due); { //nolint:revive // a sleep would be late by more than an append takes
		}
		if err := call(i); err != nil {
			return nil, err
		}
		nanos[i] = float64(now().Sub(due))
	}
	return nanos, nil
}
