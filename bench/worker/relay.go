package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"

	"github.com/reel/reel/bench/load"
	"github.com/reel/reel/bench/peer"
	"github.com/reel/reel/ring"
)

// relay is the least that a socket in front of a ring can do. A message is a length and lines, and its answer is a byte.
func relay(dir string) error {
	r, err := ring.Open(peer.RingPath(dir), ring.Options{MustExist: true})
	if err != nil {
		return err
	}
	defer r.Close()
	listener, err := net.Listen("unix", filepath.Join(dir, load.RelaySocket))
	if err != nil {
		return err
	}
	defer listener.Close()
	go exitWithInput()
	fmt.Println("{}")
	conn, err := listener.Accept()
	if err != nil {
		return err
	}
	defer conn.Close()
	input, buffer := bufio.NewReaderSize(conn, 128<<10), make([]byte, 128<<10)
	for {
		if _, err := io.ReadFull(input, buffer[:4]); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		message := buffer[:binary.BigEndian.Uint32(buffer)]
		_, err = io.ReadFull(input, message)
		if err == nil {
			_, err = r.AppendBatch(slices.Collect(bytes.Lines(message)))
		}
		if err == nil {
			_, err = conn.Write(message[:1])
		}
		if err != nil {
			return err
		}
	}
}
