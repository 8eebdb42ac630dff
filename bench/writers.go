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

// turn has that many writers append beside a live reader, and returns the window over the
// appends made in it. Afterwards the reader catches up, and the log is synced and released.
func (s *sharedLog) turn(ctx context.Context, writers int, order load.Order) (time.Duration, error) {
	live, stop := context.WithCancel(ctx)
	followed := make(chan error, 1)
	go func() { followed <- s.follow(live, func() bool { return false }) }()
	order.Start = time.Now().Add(10*time.Millisecond + time.Duration(writers)*time.Millisecond/4)
	total, err := s.writers[:writers].obey(order)
	stop()
	if readErr := <-followed; err != nil || !errors.Is(readErr, context.Canceled) {
		return 0, cmp.Or(err, readErr)
	}
	s.written += total.Appends
	rest, stop := context.WithTimeout(ctx, readPatience)
	defer stop()
	if err := s.follow(rest, func() bool { return s.read >= s.written }); err != nil || s.read != s.written {
		return 0, errors.Join(errReadBack, err)
	}
	return total.Took / time.Duration(max(1, total.InWindow)), errors.Join(s.Sync(), s.Release())
}

func (h *harness) writerContenders(logs []*sharedLog, writers int, order load.Order) []timed {
	return each(logs, func(s *sharedLog) timed {
		return timed{name: s.kind.Name, turn: func() (time.Duration, error) { return s.turn(h.ctx, writers, order) }}
	})
}

// manyWriters gives the ring room for a whole window, as the others have.
func manyWriters(h *harness) (rows []report.Row, err error) {
	roomy := peer.Ring(ring.Options{SizeBytes: pick[int64](h, 512<<20, ringBytes)})
	order := load.Order{Window: pick(h, 200*time.Millisecond, 10*time.Millisecond)}
	err = h.withTeams(h.beside(roomy), 64, nil, func(logs []*sharedLog) error {
		lone := h.writerContenders(logs[:1], 1, order)[0]
		lone.name, lone.reference = "Reel with one writer", true
		for _, writers := range []int{2, 8, 64} {
			work := fmt.Sprintf("append 1 KiB from %d processes, with a live reader", writers)
			rounds := pick(h, plan{warmUp: 1, rounds: 7, budget: 3 * time.Second}, plan{rounds: 1})
			row, err := h.timeRow(work, rounds, append(h.writerContenders(logs, writers, order), lone)...)
			if err != nil {
				return err
			}
			row.Name, row.Charted = fmt.Sprint(writers), true
			row.AtLeast("Reel's rate / one writer's", 1/row.Ratio(lone.name), 0.5)
			row.AtMost("Reel / the best peer", row.Ratio(row.BestPeer().Name), 1)
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}
