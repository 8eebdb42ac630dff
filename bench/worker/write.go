package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/reel/reel/bench/load"
	"github.com/reel/reel/bench/peer"
	"github.com/reel/reel/ring"
)

func join(name, dir string) (peer.Log, error) {
	for _, kind := range append(peer.Others, peer.Ring(ring.Options{MustExist: true}), peer.Overwriting) {
		if kind.Name == name && kind.Join != nil {
			return kind.Join(dir)
		}
	}
	return nil, fmt.Errorf("%s is no log that processes can share", name)
}

// write sends an empty report once it is ready, and then one for each order.
func write(kind, dir, number string) error {
	n, err := strconv.Atoi(number)
	if err != nil {
		return err
	}
	log, err := join(kind, dir)
	if err != nil {
		return err
	}
	defer log.Close()
	orders, reports, lines := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout), load.NewWriter(n)
	for report := (load.Report{}); err == nil; {
		var order load.Order
		err = errors.Join(reports.Encode(report), orders.Decode(&order))
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			report, err = obey(order, log, lines)
		}
	}
	return err
}

func obey(order load.Order, log peer.Log, lines *load.Writer) (report load.Report, err error) {
	time.Sleep(time.Until(order.Start))
	start := time.Now().Add(time.Until(order.Start)) // the same moment, on the cheaper monotonic clock
	last := time.Since(start)
	for ; report.Took < order.Window; report.Appends++ {
		err = log.Append(lines.Line())
		if errors.Is(err, ring.ErrFull) {
			return report, nil
		} else if err == nil && order.Sync {
			err = log.Sync()
		}
		if err != nil {
			return report, err
		}
		lines.Advance()
		now := time.Since(start)
		report.Longest = max(report.Longest, now-last)
		last = now
		report.Took = min(now, order.Window)
		if report.Took < order.Window {
			report.InWindow++
		}
	}
	return report, nil
}
