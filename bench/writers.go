package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reel/reel/bench/load"
	"github.com/reel/reel/bench/peer"
	"github.com/reel/reel/bench/report"
	"github.com/reel/reel/ring"
)

// sharedLog is a log that worker processes write and the harness reads.
type sharedLog struct {
	openLog
	writers       team
	audit         load.Audit
	written, read int
}

// withTeams creates those kinds that processes can share, each with its writers.
func (h *harness) withTeams(kinds []peer.Kind, size int, wrapper []string, use func([]*sharedLog) error) error {
	kinds = slices.DeleteFunc(kinds, func(k peer.Kind) bool { return k.Join == nil })
	return h.withLogs(kinds, func(logs []openLog) (err error) {
		shared := each(logs, func(l openLog) *sharedLog { return &sharedLog{openLog: l, audit: load.Audit{}} })
		for i := 0; i < len(shared) && err == nil; i++ {
			shared[i].writers, err = h.startTeam(logs[i], size, wrapper)
		}
		if err == nil {
			err = use(shared)
		}
		for _, s := range shared {
			err = errors.Join(err, s.writers.stop())
		}
		return err
	})
}

// follow checks lines as they come, until done.
func (s *sharedLog) follow(ctx context.Context, done func() bool) (err error) {
	for err == nil && !done() {
		before := s.read
		var wrong error
		err = s.Read(func(line []byte) { s.read, wrong = s.read+1, cmp.Or(wrong, s.audit.Check(line)) })
		err = cmp.Or(err, wrong, ctx.Err())
		if err == nil && s.read == before {
			err = s.Wait(ctx)
		}
	}
	return err
}

// turn has that many writers append beside a live reader. Afterwards the reader catches up, and the log is synced and released.
func (s *sharedLog) turn(ctx context.Context, writers int, order load.Order) (tally, error) {
	live, stop := context.WithCancel(ctx)
	followed := make(chan error, 1)
	go func() { followed <- s.follow(live, func() bool { return false }) }()
	order.Start = time.Now().Add(10*time.Millisecond + time.Duration(writers)*time.Millisecond/4)
	total, err := s.writers[:writers].obey(order)
	stop()
	if readErr := <-followed; err != nil || !errors.Is(readErr, context.Canceled) {
		return tally{}, cmp.Or(err, readErr)
	}
	s.written += total.Appends
	rest, stop := context.WithTimeout(ctx, readPatience)
	defer stop()
	if err := s.follow(rest, func() bool { return s.read >= s.written }); err != nil || s.read != s.written {
		return tally{}, errors.Join(errReadBack, err)
	}
	return total, errors.Join(s.Sync(), s.Release())
}

func (h *harness) writerContenders(logs []*sharedLog, writers int, order load.Order) []contender[tally] {
	return each(logs, func(s *sharedLog) contender[tally] {
		return contender[tally]{name: s.kind.Name, turn: func() (tally, error) { return s.turn(h.ctx, writers, order) }}
	})
}

// manyWriters gives the ring room for a whole window, as the others have.
func manyWriters(h *harness) (rows []report.Row, err error) {
	roomy := peer.Ring(ring.Options{SizeBytes: pick[int64](h, 768<<20, ringBytes)})
	order := load.Order{Window: pick(h, 200*time.Millisecond, 10*time.Millisecond)}
	err = h.withTeams(h.beside(roomy), 64, nil, func(logs []*sharedLog) error {
		for _, writers := range []int{2, 8, 64} {
			more, err := h.writerRows(logs, writers, order)
			if err != nil {
				return err
			}
			rows = append(rows, more...)
		}
		return nil
	})
	return rows, err
}

func (h *harness) writerRows(logs []*sharedLog, writers int, order load.Order) ([]report.Row, error) {
	lone := h.writerContenders(logs[:1], 1, order)[0]
	lone.name = "Reel with one writer"
	lone.reference = true
	contenders := append(h.writerContenders(logs, writers, order), lone)
	if err := settle(h.dir); err != nil {
		return nil, err
	}
	samples, err := takeTurns(h.ctx, pick(h, plan{warmUp: 1, rounds: 11, budget: 6 * time.Second}, plan{rounds: 1}), contenders)
	if err != nil {
		return nil, err
	}
	rate := report.Row{
		Name: fmt.Sprint(writers), Work: fmt.Sprintf("append 1 KiB from %d processes, with a live reader", writers),
		Unit: report.Nanoseconds, Series: summarize(contenders, samples, tally.each), Charted: true,
	}
	rate.AtLeast("Reel's rate / one writer's", 1/rate.Ratio(lone.name), 0.5)
	rate.AtMost("Reel / the best peer", rate.Ratio(rate.BestPeer().Name), 1)
	if writers == 2 {
		return []report.Row{rate}, nil
	}
	contenders = contenders[:len(logs)]
	share := report.Row{
		Name: rate.Name + "/share", Work: "an even share of those appends, over the smallest that a writer got",
		Unit: report.Count, Series: summarize(contenders, samples, tally.shortfall),
	}
	share.AtMost("an even share / the smallest", share.Series[0].Median, 4)
	wait := report.Row{
		Name: rate.Name + "/wait", Work: "the slowest of those appends in each turn",
		Unit: report.Nanoseconds, Series: summarize(contenders, samples, tally.longest),
	}
	return []report.Row{rate, share, wait}, nil
}
