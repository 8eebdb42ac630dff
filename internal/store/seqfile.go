package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/ring/durable"
)

const seqFileMagic = "reel-position-1"

// SeqFile caches one sequence number of a log. It is not synced: one that is lost or torn reads as 0.
type SeqFile struct {
	path  string
	basis string
}

// SeqFile returns the log's file of that name. A number that was written under another basis reads as 0.
func (l Log) SeqFile(name, basis string) SeqFile {
	return SeqFile{path: l.store.path("positions", name, l.ID), basis: basis}
}

func (f SeqFile) line(seq uint64) string {
	sum := xxhash.Sum64String(fmt.Sprintf("%d %s", seq, f.basis))
	return fmt.Sprintf("%s %020d %016x\n", seqFileMagic, seq, sum)
}

// Read returns the number that was last written, or 0.
func (f SeqFile) Read() (uint64, error) {
	text, err := os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	var seq uint64
	if _, err := fmt.Sscanf(string(text), seqFileMagic+" %d", &seq); err != nil || string(text) != f.line(seq) {
		return 0, nil
	}
	return seq, nil
}

// Write replaces the number.
func (f SeqFile) Write(seq uint64) error {
	if err := durable.MkdirAll(filepath.Dir(f.path)); err != nil {
		return err
	}
	return os.WriteFile(f.path, []byte(f.line(seq)), 0o600)
}
