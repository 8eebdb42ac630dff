package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/reel/reel/bench/load"
	"github.com/reel/reel/bench/peer"
	"github.com/reel/reel/bench/report"
)

const syncedWriters = 16

// sharedSyncs times synced appends, and then counts their syncs in a run of its own, since counting takes time.
func sharedSyncs(h *harness) ([]report.Row, error) {
	order := load.Order{Window: pick(h, 300*time.Millisecond, 30*time.Millisecond), Sync: true}
	times := report.Row{Work: fmt.Sprintf("append 1 KiB and sync, from %d processes", syncedWriters), Unit: report.Nanoseconds}
	if err := h.withTeams(h.beside(defaultRing), syncedWriters, nil, func(logs []*sharedLog) error {
		contenders := h.writerContenders(logs, syncedWriters, order)
		samples, err := takeTurns(h.ctx, plan{warmUp: 1, rounds: pick(h, 9, 1)}, contenders)
		if err != nil {
			return err
		}
		times.Series = summarize(contenders, samples, tally.each)
		times.Within(peer.File.Name, 0.8)
		return nil
	}); err != nil {
		return nil, err
	}
	strace, missing := h.find("strace")
	contenders := each([]peer.Kind{defaultRing, peer.File}, func(kind peer.Kind) contender[float64] {
		return contender[float64]{name: kind.Name, missing: missing, turn: func() (float64, error) { return h.countSyncs(strace, kind, order) }}
	})
	samples, err := takeTurns(h.ctx, plan{rounds: pick(h, 3, 1)}, contenders)
	if err != nil {
		return nil, err
	}
	counts := report.Row{Name: "count", Work: "syncs for each of those appends", Unit: report.Count}
	counts.Series = summarize(contenders, samples, func(count float64) float64 { return count })
	if missing == nil {
		counts.AtMost("syncs per append", counts.Series[0].Median, 0.25)
	}
	return []report.Row{times, counts}, nil
}

// countSyncs returns the writers' system calls that sync, for each append. Only those calls stop in strace.
func (h *harness) countSyncs(strace string, kind peer.Kind, order load.Order) (float64, error) {
	traces, err := os.MkdirTemp(h.dir, "traces")
	if err != nil {
		return 0, err
	}
	wrapper := []string{strace, "-ff", "--seccomp-bpf", "-qq", "-e", "signal=none", "-e", "trace=/sync", "-o", filepath.Join(traces, "thread")}
	var appends int
	if err := h.withTeams([]peer.Kind{kind}, syncedWriters, wrapper, func(logs []*sharedLog) error {
		_, err := logs[0].turn(h.ctx, syncedWriters, order)
		appends = logs[0].written
		return err
	}); err != nil {
		return 0, err
	}
	paths, err := filepath.Glob(filepath.Join(traces, "thread.*"))
	text, readErr := concatenate(paths)
	syncs := len(regexp.MustCompile(`(?m)^\w*sync\w*\(`).FindAllIndex(text, -1))
	if syncs == 0 {
		err = errors.Join(err, errors.New("strace saw no sync"))
	}
	return float64(syncs) / float64(appends), errors.Join(err, readErr)
}
