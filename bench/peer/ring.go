package peer

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/reel/reel/ring"
)

// RingPath is the file of the ring that was created in dir.
func RingPath(dir string) string { return filepath.Join(dir, "ring") }

// Ring is Reel's ring. It is created in its steady state: once round, and synced.
func Ring(options ring.Options) Kind {
	return Kind{
		Name: "Reel",
		Create: func(dir string) (Log, error) {
			r, err := ring.Open(RingPath(dir), options)
			if err != nil {
				return nil, err
			}
			last, err := lap(r, options.SizeBytes)
			return &ringLog{Ring: r, reader: r.NewReader(last + 1), read: last}, err
		},
		Join: func(dir string) (Log, error) {
			r, err := ring.Open(RingPath(dir), options)
			if err != nil {
				return nil, err
			}
			return &ringLog{Ring: r, reader: r.NewReader(0)}, nil
		},
	}
}

// Overwriting joins a ring as a writer that never waits for room.
var Overwriting = Kind{Name: "Reel, overwriting", Join: Ring(ring.Options{MustExist: true, WhenFull: ring.Overwrite}).Join}

func lap(r *ring.Ring, sizeBytes int64) (last uint64, err error) {
	const releases = 8
	filler := make([]byte, 4<<10)
	for range releases {
		for range sizeBytes / releases / int64(len(filler)) {
			last, err = r.Append(filler)
			if err != nil {
				return 0, err
			}
		}
		if err := r.Release(last); err != nil {
			return 0, err
		}
	}
	return last, nil
}

type ringLog struct {
	*ring.Ring
	reader *ring.Reader
	read   uint64
}

func (l *ringLog) Append(line []byte) error {
	_, err := l.Ring.Append(line)
	return err
}

func (l *ringLog) Read(visit func([]byte)) error {
	for {
		frame, err := l.reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		l.read = frame.Seq
		visit(frame.Payload)
	}
}

func (l *ringLog) Wait(ctx context.Context) error { return l.Ring.Wait(ctx, l.read+1) }

func (l *ringLog) Release() error { return l.Ring.Release(l.read) }
