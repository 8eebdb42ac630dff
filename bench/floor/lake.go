package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/lake"
)

// firstArchive returns the archive of a store's oldest log.
func firstArchive(dir string) (archive.Archive, error) {
	logs, err := os.ReadDir(filepath.Join(dir, "archive"))
	if err != nil {
		return archive.Archive{}, err
	}
	id := logs[0].Name()
	return archive.Archive{Dir: filepath.Join(dir, "archive", id), IndexDir: filepath.Join(dir, "index", id), Log: id}, nil
}

// writeOneSnapshot gives a new lake all the frames at once. It has no bound on its memory.
func writeOneSnapshot(dir string, stores []string) error {
	stored, err := firstArchive(stores[0])
	if err != nil {
		return err
	}
	reader := stored.NewReader()
	reader.Ahead = true
	var frames []flush.Frame
	for {
		block, err := reader.Read(uint64(len(frames) + 1))
		if err != nil {
			return err
		}
		if len(block) == 0 {
			return lake.Sink{Lake: lake.Lake(dir), Log: stored.Log}.Write(context.Background(), frames)
		}
		frames = append(frames, block...)
	}
}

// parseAndCompress parses each event, and has every core compress the payloads and the text of the messages
// and calls. It makes no rows, Parquet or catalog.
func parseAndCompress(dir string, stores []string) error {
	stored, err := firstArchive(stores[0])
	if err != nil {
		return err
	}
	pages, err := newPageFile(filepath.Join(dir, "pages"))
	if err != nil {
		return err
	}
	return errors.Join(pages.fill(stored), pages.close())
}

type pageFile struct {
	file        *os.File
	encoder     *zstd.Encoder
	compressors errgroup.Group
}

func newPageFile(path string) (p *pageFile, err error) {
	p = new(pageFile)
	p.compressors.SetLimit(runtime.GOMAXPROCS(0))
	p.encoder, err = zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(blockBytes), zstd.WithAllLitEntropyCompression(true))
	if err != nil {
		return nil, err
	}
	p.file, err = os.Create(path)
	return p, err
}

func (p *pageFile) fill(stored archive.Archive) error {
	var assembler transcript.Assembler
	var payloads, texts []byte
	addTexts := func(line *transcript.Line) {
		for _, entry := range line.Entries {
			if entry.Kind.IsMessage() || entry.Kind == transcript.Call || entry.Kind == transcript.Result {
				texts = append(p.endIfFull(texts), entry.Text...)
			}
		}
	}
	for e, err := range stored.Events(archive.Filter{}) {
		if err != nil {
			return err
		}
		payloads = append(p.endIfFull(payloads), e.Payload...)
		if err := assembler.Read(&e, addTexts); err != nil {
			return err
		}
	}
	p.compress(payloads)
	p.compress(texts)
	return nil
}

// endIfFull returns the page to go on with.
func (p *pageFile) endIfFull(page []byte) []byte {
	if len(page) < blockBytes {
		return page
	}
	p.compress(page)
	return make([]byte, 0, blockBytes*5/4)
}

func (p *pageFile) compress(page []byte) {
	p.compressors.Go(func() error {
		_, err := p.file.Write(p.encoder.EncodeAll(page, make([]byte, 0, len(page)/3)))
		return err
	})
}

func (p *pageFile) close() error {
	return errors.Join(p.compressors.Wait(), p.file.Sync(), p.file.Close())
}
