package ducklake

import (
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress"
)

// compression is Parquet's zstd with one encoder, whose window is no larger than a
// page. The library's own makes a new one of 16 MiB after each garbage collection.
type compression struct{ compress.Codec }

var compressor = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithWindowSize(pageBytes), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
})

func (compression) Encode(dst, src []byte) ([]byte, error) {
	encoder, err := compressor()
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(src, dst[:0]), nil
}
