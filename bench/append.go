package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/reel/reel/ring"
)

const (
	ringBytes = 64 << 20
	syncBytes = 8 << 20
)

// appendRow times the steady state: a round is 8 MiB and then a sync, whose time
// is left out, and the ring has done a whole lap before the first round counts.
func appendRow(dir string, payloadBytes int) (row, error) {
	result := row{work: fmt.Sprintf("append, %d B", payloadBytes), peerName: "O_APPEND write"}
	payload, perRound := make([]byte, payloadBytes), syncBytes/payloadBytes
	rand.Read(payload)
	path := filepath.Join(dir, fmt.Sprint(payloadBytes))
	r, err := ring.Open(path+".ring", ring.Options{SizeBytes: ringBytes})
	if err != nil {
		return result, err
	}
	defer r.Close()
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return result, err
	}
	defer file.Close()

	timed := func(write, finish func() error) contender {
		return func() (time.Duration, error) {
			began := time.Now()
			for range perRound {
				if err := write(); err != nil {
					return 0, err
				}
			}
			return time.Since(began) / time.Duration(perRound), finish()
		}
	}
	var last uint64
	reader, want := r.NewReader(1), bytes.Repeat(payload, perRound)
	toRing := timed(func() (err error) { last, err = r.Append(payload); return err }, func() error {
		for range perRound {
			if frame, err := reader.Next(); err != nil || !bytes.Equal(frame.Payload, payload) {
				return errors.Join(errReadBack, err)
			}
		}
		return errors.Join(r.Sync(), r.Release(last))
	})
	var offset int64
	got := make([]byte, len(want))
	toFile := timed(func() error { _, err := file.Write(payload); return err }, func() error {
		n, err := file.ReadAt(got, offset)
		if offset += int64(n); err != nil || !bytes.Equal(got, want) {
			return errors.Join(errReadBack, err)
		}
		return file.Sync()
	})
	err = result.measure(ringBytes/syncBytes, 25, toRing, toFile)
	return result, errors.Join(err, os.Remove(path), os.Remove(path+".ring"))
}

var errReadBack = errors.New("what was read back is not what was written")
