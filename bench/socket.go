package main

import (
	"bufio"
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"time"

	"github.com/reel/reel/bench/load"
	"github.com/reel/reel/bench/peer"
	"github.com/reel/reel/bench/report"
)

const (
	socketLineBytes = 1 << 10
	// A turn is many calls, so that each server is as awake as a busy client keeps it.
	socketCallsPerTurn = 20
)

// socketAppends times a call to a running flusher, against the least that any socket could cost.
func socketAppends(h *harness) (rows []report.Row, err error) {
	for _, events := range []int{1, 64} {
		in := h.home(fmt.Sprint("home", events))
		err = errors.Join(err, in.withFlusher(func(home, int) error {
			return h.withLogs([]peer.Kind{defaultRing, defaultRing}, func(logs []openLog) error {
				row, err := in.socketRow(events, logs[0], logs[1])
				rows = append(rows, row)
				return err
			})
		}))
	}
	return rows, err
}

func (h home) socketRow(events int, relayed, direct openLog) (row report.Row, err error) {
	protocol, err := h.reel("schema").Output()
	if err != nil {
		return row, err
	}
	relay, err := h.startChild(nil, "relay", relayed.dir)
	if err != nil {
		return row, err
	}
	defer func() { err = errors.Join(err, relay.stop()) }()
	toRelay, err := dial(filepath.Join(relayed.dir, load.RelaySocket))
	if err != nil {
		return row, err
	}
	defer toRelay.Close()
	toReel, err := dial(filepath.Join(h.path, "spool", "rpc.sock"))
	if err != nil {
		return row, err
	}
	defer toReel.Close()

	client := avroClient{conn: toReel, replies: bufio.NewReader(toReel), hash: md5.Sum(protocol)}
	reel := caller("Reel", events, client.append, h.replays)
	limit := caller("a bare round trip and append", events, func(lines [][]byte) error {
		message := binary.BigEndian.AppendUint32(nil, uint32(len(lines)*socketLineBytes))
		if _, err := toRelay.Write(append(message, slices.Concat(lines...)...)); err != nil {
			return err
		}
		_, err := io.ReadFull(toRelay, message[:1])
		return err
	}, func(lines [][]byte) error { return readBack(relayed, lines) })
	inProcess := caller("the append alone", events, func(lines [][]byte) (err error) {
		for _, line := range lines {
			err = errors.Join(err, direct.Append(line))
		}
		return err
	}, func(lines [][]byte) error { return readBack(direct, lines) })
	limit.reference, inProcess.reference = true, true

	// No ring fills, so nobody waits for a reader.
	rounds := pick(h.harness, min(300, ringBytes/2/(events*socketLineBytes*socketCallsPerTurn)), 2)
	row, err = h.timeRow(fmt.Sprintf("an Avro call with %d × 1 KiB, and its reply", events), plan{warmUp: 2, rounds: rounds}, reel, limit, inProcess)
	row.Name = fmt.Sprint(events)
	if err == nil {
		row.Within(limit.name, 10)
	}
	return row, err
}

// caller's sample is the mean time of a call.
func caller(name string, events int, call, readBack func(lines [][]byte) error) timed {
	lines := fixedLines(socketLineBytes, socketCallsPerTurn*events*socketLineBytes)
	var sent [][]byte
	return timed{name: name, check: func() error { return readBack(sent) }, turn: func() (time.Duration, error) {
		sent = append(sent, lines...)
		began := time.Now()
		for batch := range slices.Chunk(lines, events) {
			if err := call(batch); err != nil {
				return 0, err
			}
		}
		return time.Since(began) / socketCallsPerTurn, nil
	}}
}

// dial waits for the socket to appear.
func dial(path string) (net.Conn, error) {
	for deadline := time.Now().Add(readPatience); ; time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("unix", path); err == nil || time.Now().After(deadline) {
			return conn, err
		}
	}
}

// replays fails unless the home holds exactly these lines.
func (h home) replays(lines [][]byte) error {
	got, err := h.reel("replay", "--raw").Output()
	if err == nil && !bytes.Equal(got, slices.Concat(lines...)) {
		return errReadBack
	}
	return err
}
