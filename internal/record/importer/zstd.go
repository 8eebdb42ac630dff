package importer

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/klauspost/compress/zstd"
)

// maxWindowBytes is the largest window that the zstd command reads without being told to.
const maxWindowBytes = 128 << 20

// zstdFile gives a compressed file's content by offset. Going back means starting
// again, which a capture does only a few times.
type zstdFile struct {
	decoder *zstd.Decoder
	file    *os.File
	offset  int64
}

// Decompressed returns the content of a .zst file, and a function that frees its decoder.
func Decompressed(file *os.File) (io.ReaderAt, func()) {
	var z zstdFile
	return z.open(file), z.close
}

func (z *zstdFile) open(file *os.File) io.ReaderAt {
	z.file = file
	z.offset = math.MaxInt64
	return z
}

func (z *zstdFile) close() {
	if z.decoder != nil {
		z.decoder.Close()
	}
}

func (z *zstdFile) rewind() (err error) {
	if z.decoder == nil {
		z.decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
		if err != nil {
			return err
		}
	}
	z.offset = 0
	return z.decoder.Reset(io.NewSectionReader(z.file, 0, math.MaxInt64))
}

func (z *zstdFile) ReadAt(b []byte, offset int64) (n int, err error) {
	if offset < z.offset {
		err = z.rewind()
	}
	if err == nil {
		var skipped int64
		skipped, err = io.CopyN(io.Discard, z.decoder, offset-z.offset)
		z.offset += skipped
	}
	for err == nil && n < len(b) {
		var read int
		read, err = z.decoder.Read(b[n:])
		n += read
		z.offset += int64(read)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		z.offset = math.MaxInt64
		// Not wrapped: a stream that is cut short must not look like a shorter file.
		return n, fmt.Errorf("cannot decompress: %s", err.Error())
	}
	return n, err
}
