package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/reel/reel/bench/peer"
	"github.com/reel/reel/bench/report"
	"github.com/reel/reel/ring"
)

// appendCost is that of one append, as the mean over a turn.
type appendCost struct{ appendNanos, syncNanos, allocations float64 }

func (c appendCost) alone() float64    { return c.appendNanos }
func (c appendCost) withSync() float64 { return c.appendNanos + c.syncNanos }

var (
	limit  = peer.Limit(ringBytes)
	framed = peer.Framed(ringBytes)
)

func appendAll(l peer.Log, lines [][]byte) (appendCost, error) {
	var before, after runtime.MemStats
	runtime.GC() // nobody pays for another's garbage
	runtime.ReadMemStats(&before)
	began := time.Now()
	for _, line := range lines {
		if err := l.Append(line); err != nil {
			return appendCost{}, err
		}
	}
	took, count := time.Since(began), float64(len(lines))
	runtime.ReadMemStats(&after)
	return appendCost{appendNanos: float64(took) / count, allocations: float64(after.Mallocs-before.Mallocs) / count}, nil
}

func appender(l openLog, lines [][]byte, sync bool) contender[appendCost] {
	isReference := l.kind.Name == limit.Name || l.kind.Name == framed.Name
	return contender[appendCost]{name: l.kind.Name, reference: isReference, turn: func() (appendCost, error) {
		cost, err := appendAll(l, lines)
		if err != nil || !sync {
			return cost, errors.Join(err, readBack(l, lines))
		}
		began := time.Now()
		err = l.Sync()
		took := time.Since(began)
		err = errors.Join(err, readBack(l, lines))
		began = time.Now()
		// A ring cannot go on without freeing space, as the others can.
		err = errors.Join(err, l.Release())
		if l.kind.Name == defaultRing.Name {
			took += time.Since(began)
		}
		cost.syncNanos = float64(took) / float64(len(lines))
		return cost, err
	}}
}

// appendToDirtyPages lets the ring overwrite, since a release would sync it.
func appendToDirtyPages(h *harness) (rows []report.Row, err error) {
	lines := fixedLines(1<<10, h.syncBytes())
	overwriting := peer.Ring(ring.Options{SizeBytes: ringBytes, WhenFull: ring.Overwrite})
	err = h.withLogs([]peer.Kind{overwriting, limit, framed}, func(logs []openLog) error {
		contenders := each(logs, func(l openLog) contender[appendCost] { return appender(l, lines, false) })
		samples, err := takeTurns(h.ctx, pick(h, plan{warmUp: 2 * ringBytes / h.syncBytes(), rounds: 101}, plan{rounds: 3}), contenders)
		if err != nil {
			return err
		}
		row := report.Row{Work: "append 1 KiB to dirty pages", Unit: report.Nanoseconds, Series: summarize(contenders, samples, appendCost.alone)}
		row.Within(limit.Name, 1.25)
		row.AtMost("allocations per append", report.Quantile(each(samples[0], func(c appendCost) float64 { return c.allocations }), 0.5), 0)
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// appendFixed has the bar of being so many times as fast as a file.
func appendFixed(sizeBytes int, times float64) func(*harness) ([]report.Row, error) {
	return func(h *harness) ([]report.Row, error) {
		rows, err := h.appendRows(binarySize(sizeBytes), fixedLines(sizeBytes, h.syncBytes()))
		if err == nil {
			rows[0].AtLeast(peer.File.Name+" / Reel", 1/rows[0].Ratio(peer.File.Name), times)
		}
		return rows, err
	}
}

func appendCorpus(h *harness) ([]report.Row, error) {
	lines, err := h.corpusLines(h.syncBytes())
	if err != nil {
		return nil, err
	}
	return h.appendRows("a line of the corpus", lines)
}

// appendRows gives the same turns twice: with the time of the sync left out, and counted.
func (h *harness) appendRows(what string, lines [][]byte) (rows []report.Row, err error) {
	err = h.withLogs(append(h.beside(defaultRing), limit), func(logs []openLog) error {
		contenders := each(logs, func(l openLog) contender[appendCost] { return appender(l, lines, true) })
		samples, err := takeTurns(h.ctx, plan{warmUp: 1, rounds: pick(h, 31, 2), budget: 3 * time.Second}, contenders)
		if err != nil {
			return err
		}
		row := func(name, policy string, series []report.Series) report.Row {
			return report.Row{Name: name, Work: fmt.Sprintf("append %s, %s", what, policy), Unit: report.Nanoseconds, Series: series, Charted: true}
		}
		alone := row("", "the sync left out", summarize(contenders, samples, appendCost.alone))
		counted := row("sync", "the sync counted", summarize(contenders[:len(logs)-1], samples, appendCost.withSync))
		barWithSync(&counted, &alone)
		rows = append(rows, alone, counted)
		return nil
	})
	return rows, err
}

// barWithSync takes the disk to be the limit if the best peer spends most of its time in the sync.
func barWithSync(counted, alone *report.Row) {
	best := counted.BestPeer()
	i := slices.IndexFunc(alone.Series, func(s report.Series) bool { return s.Name == best.Name })
	if alone.Series[i].Median < best.Median/2 {
		counted.AtMost("Reel / the best peer, bound by the disk", counted.Ratio(best.Name), 1.1)
	} else {
		counted.AtMost("Reel / the best peer", counted.Ratio(best.Name), 1)
	}
}
