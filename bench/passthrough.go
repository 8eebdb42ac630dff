package main

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/ring"
)

const (
	passFrameBytes = 64 << 10
	passBlockBytes = 2 << 20
)

// passThrough is the least that an import can do. It reads the corpus, puts it on a new ring and syncs that, and has every
// core compress it into a synced file. It starts no process, parses nothing, and reads nothing back from the ring.
func (p packing) passThrough() (time.Duration, error) {
	dir := filepath.Join(p.dir, "through")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700), settle(p.dir)); err != nil {
		return 0, err
	}
	runtime.GC()
	began := time.Now()
	text, err := os.ReadFile(p.plain)
	if err != nil {
		return 0, err
	}
	var work errgroup.Group
	work.Go(func() error { return appendAndSync(filepath.Join(dir, "ring"), text) })
	work.Go(func() error { return compressAndSync(filepath.Join(dir, "packed"), text) })
	err = work.Wait()
	return time.Since(began), err
}

func appendAndSync(path string, text []byte) error {
	r, err := ring.Open(path, ring.Options{})
	if err != nil {
		return err
	}
	defer r.Close()
	for frame := range slices.Chunk(text, passFrameBytes) {
		if _, err := r.Append(frame); err != nil {
			return err
		}
	}
	return r.Sync()
}

func compressAndSync(path string, text []byte) error {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(passBlockBytes))
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var compressors errgroup.Group
	compressors.SetLimit(runtime.GOMAXPROCS(0))
	for block := range slices.Chunk(text, passBlockBytes) {
		compressors.Go(func() error {
			_, err := file.Write(encoder.EncodeAll(block, make([]byte, 0, len(block)/3)))
			return err
		})
	}
	return errors.Join(compressors.Wait(), file.Sync())
}
