package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/ring"
)

const anyID = "0123456789abcdef0123456789abcdef"

// importFiles does only what the stored formats ask of an import. It cuts the files into events and puts those on a
// ring, while it reads them back into Avro blocks, several at once. It has no store, keeps no checkpoint, and syncs
// the ring and the blocks only once, side by side.
func importFiles(dir string, paths []string) error {
	r, err := ring.Open(filepath.Join(dir, "ring"), ring.Options{})
	if err != nil {
		return err
	}
	defer r.Close()
	appending, stop := context.WithCancel(context.Background())
	var work errgroup.Group
	work.Go(func() error {
		err := putFiles(r, paths)
		stop()
		return errors.Join(err, r.Sync())
	})
	work.Go(func() error { return packRing(appending, r, filepath.Join(dir, "blocks")) })
	return work.Wait()
}

func putFiles(r *ring.Ring, paths []string) error {
	var encoder codec.Encoder
	for _, path := range paths {
		if err := putFile(r, &encoder, path); err != nil {
			return err
		}
	}
	return nil
}

func putFile(r *ring.Ring, encoder *codec.Encoder, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	location := transcript.Location{Transcript: anyID[:16], Generation: 1, Lineage: anyID[:8], Path: path, Root: filepath.Dir(path)}
	e := codec.Event{Scope: codec.ScopeTranscript, CorrelationID: anyID, Detail: map[string]string{}}
	cutter := transcript.NewCutter(file)
	for {
		frame, err := cutter.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		location.Ending = frame.Ending
		location.Fill(e.Detail)
		location.Start = location.Start.After(frame.Bytes)
		e.Time = frame.Time
		e.Payload = frame.Bytes
		encoded, err := encoder.Encode(&e)
		if err != nil {
			return err
		}
		if _, err := r.Append(encoded); err != nil {
			return err
		}
	}
}

// packRing returns once appending has ended and all of the ring is in the file.
func packRing(appending context.Context, r *ring.Ring, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var packers errgroup.Group
	packers.SetLimit(runtime.GOMAXPROCS(0))
	reader := r.NewReader(1)
	for err == nil {
		b := spareBlocks.Get().(*gathered)
		err = b.fill(appending, reader)
		packers.Go(func() error {
			defer spareBlocks.Put(b)
			return archive.Pack(file, anyID, nil, b.frames) // in any order, since nothing reads the file
		})
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, packers.Wait(), file.Sync())
}

// gathered is the frames of one block, and the memory that they lie in.
type gathered struct {
	frames []flush.Frame
	memory []byte
}

var spareBlocks = sync.Pool{New: func() any { return &gathered{memory: make([]byte, 0, 2*blockBytes)} }}

// fill returns io.EOF with the last frames.
func (g *gathered) fill(appending context.Context, reader *ring.Reader) error {
	g.frames = g.frames[:0]
	g.memory = g.memory[:0]
	for len(g.memory) < blockBytes*9/10 { // the rest is for the archive's own overhead
		hasEnded := appending.Err() != nil
		frame, err := reader.Next()
		if errors.Is(err, io.EOF) && !hasEnded {
			time.Sleep(time.Millisecond) // a wait would have the writer wake it for each frame
			continue
		}
		if err != nil {
			return err
		}
		start := len(g.memory)
		g.memory = append(g.memory, frame.Payload...)
		g.frames = append(g.frames, flush.Frame{Seq: frame.Seq, Payload: g.memory[start:]})
	}
	return nil
}
