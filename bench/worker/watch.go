package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"github.com/reel/reel/bench/load"
	"github.com/reel/reel/bench/peer"
	"github.com/reel/reel/cursor"
	"github.com/reel/reel/ring"
)

// announce sends an empty arrival once it is ready, and then each line, until next fails.
func announce(next func() ([]byte, error)) (err error) {
	output := json.NewEncoder(os.Stdout)
	for line := []byte(nil); err == nil; line, err = next() {
		if err := output.Encode(load.Arrival{At: time.Now(), Line: line}); err != nil {
			return err
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func watchPipe() error {
	input := bufio.NewReader(os.Stdin)
	return announce(func() ([]byte, error) { return input.ReadSlice('\n') })
}

func watchRing(dir string) error {
	r, err := ring.Open(peer.RingPath(dir), ring.Options{MustExist: true})
	if err != nil {
		return err
	}
	defer r.Close()
	c, err := cursor.Open(r, "watch", cursor.Options{Passive: true})
	if err != nil {
		return err
	}
	defer c.Close()
	go exitWithInput()
	// A program's reader has a context that can end, and waiting on one costs more.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	return announce(func() ([]byte, error) {
		frame, err := c.Next(ctx)
		return frame.Payload, err
	})
}
