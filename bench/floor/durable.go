package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/ring"
)

// importDurably adds to importFiles what an import needs to go on after a crash, in bounded memory. It syncs the
// ring, the archive and a cursor for each batch, and writes a checkpoint for each file. It still has no store, and
// does not look at whose the files are.
func importDurably(dir string, paths []string) error {
	r, err := ring.Open(filepath.Join(dir, "ring"), ring.Options{LowMemory: true})
	if err != nil {
		return err
	}
	defer r.Close()
	writer := archive.Archive{Dir: filepath.Join(dir, "archive"), IndexDir: filepath.Join(dir, "index"), Log: anyID}.NewWriter(0)
	defer writer.Close()
	loop, err := flush.Open(flush.Log{Ring: r}, "archive", writer, flush.Options{Preparer: writer})
	if err != nil {
		return err
	}
	defer loop.Close()
	appended := make(chan struct{})
	var work errgroup.Group
	work.Go(func() error { return loop.Follow(context.Background(), appended) })
	err = putWithCheckpoints(r, dir, paths)
	close(appended)
	return errors.Join(err, work.Wait())
}

func putWithCheckpoints(r *ring.Ring, dir string, paths []string) error {
	var encoder codec.Encoder
	for i, path := range paths {
		if err := putFile(r, &encoder, path); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, "checkpoint"+strconv.Itoa(i)), []byte(path), 0o600); err != nil {
			return err
		}
	}
	return nil
}
