package peer

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// File is one write for each line, with no framing and no checksum.
var File = Kind{Name: "O_APPEND", Create: openFile, Join: openFile}

func openFile(dir string) (Log, error) {
	f, err := os.OpenFile(filepath.Join(dir, "lines"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	return &file{File: f, buffer: make([]byte, 4<<20)}, err
}

type file struct {
	polled
	*os.File
	buffer []byte // longer than any line
	offset int64
}

func (f *file) Append(line []byte) error {
	_, err := f.Write(line)
	return err
}

func (f *file) Sync() error { return syncData(f.File) }

func (f *file) Read(visit func([]byte)) error {
	n, err := f.ReadAt(f.buffer, f.offset)
	f.offset += int64(visitLines(f.buffer[:n], visit))
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// visitLines leaves a line that has no end yet, and returns how many bytes it visited.
func visitLines(text []byte, visit func([]byte)) int {
	whole := text[:bytes.LastIndexByte(text, '\n')+1]
	for line := range bytes.Lines(whole) {
		visit(line)
	}
	return len(whole)
}

func syncData(f *os.File) error { return unix.Fdatasync(int(f.Fd())) }
