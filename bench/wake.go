package main

import (
	"bytes"
	"errors"
	"time"

	"github.com/reel/reel/bench/load"
	"github.com/reel/reel/bench/peer"
	"github.com/reel/reel/bench/report"
)

// wakeLatency times a line from before its append until a sleeping process has it.
func wakeLatency(h *harness) (rows []report.Row, err error) {
	err = h.withLogs([]peer.Kind{defaultRing}, func(logs []openLog) (err error) {
		ofRing, err := h.startChild(nil, "ring", logs[0].dir)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, ofRing.stop()) }()
		ofPipe, err := h.startChild(nil, "pipe")
		if err != nil {
			return err
		}
		pipe := waker("a pipe", ofPipe, func(line []byte) error { _, err := ofPipe.input.Write(line); return err })
		reel := waker("Reel", ofRing, logs[0].Append)
		reel.turn = after(logs[0].Sync, reel.turn) // as a flusher would, which keeps the writer quiet
		row, err := h.timeRow("128 B to a waiting reader in another process", plan{warmUp: 20, rounds: pick(h, 1500, 50)}, reel, pipe)
		row.Within(pipe.name, 2)
		rows = append(rows, row)
		return errors.Join(err, ofPipe.stop())
	})
	return rows, err
}

// after does something untimed before each turn.
func after(prepare func() error, turn func() (time.Duration, error)) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		if err := prepare(); err != nil {
			return 0, err
		}
		return turn()
	}
}

func waker(name string, reader *child, send func([]byte) error) timed {
	var seed uint64
	return timed{name: name, turn: func() (time.Duration, error) {
		seed++
		line := load.Text(128, seed)
		time.Sleep(time.Millisecond) // the reader falls asleep
		sent := time.Now()
		if err := send(line); err != nil {
			return 0, err
		}
		var arrival load.Arrival
		if err := reader.output.Decode(&arrival); err != nil || !bytes.Equal(arrival.Line, line) {
			return 0, errors.Join(errReadBack, err)
		}
		return arrival.At.Sub(sent), nil
	}}
}
