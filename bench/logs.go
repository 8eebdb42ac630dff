package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/reel/reel/bench/load"
	"github.com/reel/reel/bench/peer"
	"github.com/reel/reel/ring"
)

const (
	ringBytes = 64 << 20
	// readPatience is how long a line that was acknowledged may take to be read.
	readPatience = time.Minute
)

var defaultRing = peer.Ring(ring.Options{SizeBytes: ringBytes})

// syncBytes is how much is appended between two syncs.
func (h *harness) syncBytes() int { return pick(h, 8<<20, 128<<10) }

func binarySize(sizeBytes int) string {
	return strings.Replace(humanize.IBytes(uint64(sizeBytes)), ".0", "", 1)
}

// openLog is a log that a benchmark has created.
type openLog struct {
	peer.Log
	kind peer.Kind
	dir  string
}

// withLogs creates a log of each kind for the time of use.
func (h *harness) withLogs(kinds []peer.Kind, use func([]openLog) error) (err error) {
	var logs []openLog
	defer func() {
		for _, l := range logs {
			err = errors.Join(err, l.Close())
		}
	}()
	for _, kind := range kinds {
		l := openLog{kind: kind}
		l.dir, err = os.MkdirTemp(h.dir, "log")
		if err != nil {
			return err
		}
		l.Log, err = kind.Create(l.dir)
		if err != nil {
			return fmt.Errorf("%s: %w", kind.Name, err)
		}
		logs = append(logs, l)
	}
	if err := settle(h.dir); err != nil {
		return err
	}
	return use(logs)
}

// beside returns Reel and the peers that were asked for.
func (h *harness) beside(reel peer.Kind) []peer.Kind {
	kinds := []peer.Kind{reel}
	for _, kind := range peer.Others {
		if kind.Name == peer.File.Name || h.peers.MatchString(kind.Name) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// fixedLines returns totalBytes of lines. A few take turns, so that they are in the cache as a
// line just made would be, and their number is prime, so that an earlier lap does not look the same.
func fixedLines(sizeBytes, totalBytes int) [][]byte {
	const distinct = 13
	lines := make([][]byte, totalBytes/sizeBytes)
	for i := range lines {
		if i < distinct {
			lines[i] = load.Text(sizeBytes, uint64(i))
		} else {
			lines[i] = lines[i-distinct]
		}
	}
	return lines
}

// readBack fails unless what the log has gained is exactly these lines.
func readBack(l peer.Log, lines [][]byte) error {
	read, same := 0, true
	for deadline := time.Now().Add(readPatience); same && read < len(lines) && time.Now().Before(deadline); {
		if err := l.Read(func(line []byte) {
			same = same && read < len(lines) && bytes.Equal(line, lines[read])
			read++
		}); err != nil {
			return err
		}
	}
	if !same || read != len(lines) {
		return errReadBack
	}
	return nil
}
