package index

import (
	"bytes"
	"fmt"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro"
)

// Only a bad option can make these constructors fail. The pack has checksums of its own.
var (
	compressor   = sync.OnceValue(func() *zstd.Encoder { return newCompressor(readers()) })
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false))
		return d
	})
)

func newCompressor(concurrency int) *zstd.Encoder {
	e, _ := zstd.NewWriter(nil,
		zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(2*blockBytes),
		zstd.WithEncoderCRC(false),
		zstd.WithAllLitEntropyCompression(true),
		zstd.WithEncoderConcurrency(concurrency),
	)
	return e
}

// encoding stores values of one type in a pack, as Avro in zstd.
type encoding[T any] struct{ schema func() *avro.Schema }

func newEncoding[T any]() encoding[T] {
	return encoding[T]{sync.OnceValue(func() *avro.Schema { return avro.MustSchemaFor[T]() })}
}

// buffers are room that a caller uses again. The zero value is ready.
type buffers struct{ stored, plain []byte }

func (e encoding[T]) add(p *pack, value *T) (blob, error) {
	plain, err := e.schema().AppendEncode(nil, value)
	if err != nil {
		return blob{}, err
	}
	return addCompressed(p, plain), nil
}

func addCompressed(p *pack, plain []byte) blob {
	return p.add(compressor().EncodeAll(plain, make([]byte, 0, len(plain)/3)))
}

// addCompressedPair is addCompressed for two runs of bytes that are too long to be joined first.
func addCompressedPair(p *pack, first string, second []byte) blob {
	packed := bytes.NewBuffer(make([]byte, 0, len(first)+len(second))) // to grow would take more
	stream := newCompressor(1)
	stream.ResetContentSize(packed, int64(len(first)+len(second)))
	// A buffer cannot fail. If the encoder did, the blob would not decompress, as when it is damaged.
	_, _ = stream.Write(unsafe.Slice(unsafe.StringData(first), len(first)))
	_, _ = stream.Write(second)
	_ = stream.Close()
	return p.add(packed.Bytes())
}

// read leaves value alone for an empty blob. Its strings point into room.
func (e encoding[T]) read(p *pack, b blob, room *buffers, value *T) error {
	plain, err := readCompressed(p, b, room)
	if err != nil || len(plain) == 0 {
		return err
	}
	if _, err := e.schema().Decode(plain, value, avro.AliasInput()); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return nil
}

func readCompressed(p *pack, b blob, room *buffers) (_ []byte, err error) {
	if b.SizeBytes == 0 {
		return nil, nil
	}
	room.stored, err = p.read(b, room.stored)
	if err != nil {
		return nil, err
	}
	room.plain, err = decompressor().DecodeAll(room.stored, room.plain[:0])
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return room.plain, nil
}
