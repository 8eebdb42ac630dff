package archive

import (
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/avro"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/internal/pack"
)

const (
	// At this size the fastest level packs transcripts as well as the default does at 1 MiB, in half the time.
	blockBytes = 2 << 20
	// maxBlockBytes bounds what a damaged length can make a reader allocate.
	maxBlockBytes = codec.MaxPayloadBytes + 16<<20
)

var decompressor = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlockBytes)) // only a bad option can fail
	return d
})

// block is a run of events as stored, without the marker that follows it.
type block struct {
	lengths []byte // the count of events, and the size of data
	data    []byte
	entry   entry // with no offsets yet
}

func newBlock(data []byte, e entry) block {
	lengths := binary.AppendVarint(nil, int64(e.Count))
	lengths = binary.AppendVarint(lengths, int64(len(data)))
	sum := xxhash.New()
	_, _ = sum.Write(lengths)
	_, _ = sum.Write(data)
	e.Sum = int64(sum.Sum64())
	return block{lengths: lengths, data: data, entry: e}
}

// storedBlock takes apart the bytes of a block that are as its entry says.
func storedBlock(stored []byte, e *entry) block {
	_, _, length, _ := blockLengths(stored)
	return block{lengths: stored[:length], data: stored[length : e.End-e.Offset-markerBytes], entry: *e}
}

func (b *block) sizeBytes() int64 { return int64(len(b.lengths) + len(b.data) + markerBytes) }

// writeTo copies a small block, so that it takes one write.
func (b *block) writeTo(w io.Writer, m marker) error {
	if len(b.data) < 64<<10 {
		_, err := w.Write(slices.Concat(b.lengths, b.data, m[:]))
		return err
	}
	for _, part := range [][]byte{b.lengths, b.data, m[:]} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func encodeBlock(frames []flush.Frame) (block, error) {
	packer := pack.TakeQuick()
	defer packer.Release()
	var whole entry
	var decoder codec.Decoder
	var encoder avro.Encoder
	var head []byte
	for _, f := range frames {
		e := f.EventBy(&decoder)
		markMore(&e, f.More)
		var err error
		head, err = encoder.AppendHead(head[:0], &e)
		if err != nil {
			return block{}, err
		}
		packer.Add(head)
		packer.Add(e.Payload)
		whole.add(&e)
	}
	return newBlock(packer.End(), whole), nil
}

// blockLengths reads the two numbers that start a block.
func blockLengths(b []byte) (count, dataBytes int64, length int, ok bool) {
	count, n := binary.Varint(b)
	if n <= 0 {
		return 0, 0, 0, false
	}
	dataBytes, m := binary.Varint(b[n:])
	return count, dataBytes, n + m, m > 0 && dataBytes > 0 && dataBytes <= maxBlockBytes
}

// buffers are what a block is read into. Its events last until they are used again.
type buffers struct {
	stored, plain []byte
	events        []codec.Event
}

// decodeEvents returns the consecutive events in a block's data, or none if it is damaged.
func (b *buffers) decodeEvents(decoder *avro.Decoder, data []byte) []codec.Event {
	// The decompressor allocates what the header claims. Four bytes of zstd hold 128 KiB at most.
	claimedBytes, _, ok := pack.Describe(data)
	if !ok || claimedBytes > uint64(len(data))<<15 {
		return nil
	}
	plain, err := decompressor().DecodeAll(data, b.plain[:0])
	b.plain = plain
	events := b.events[:0]
	for err == nil && len(plain) > 0 {
		var e codec.Event
		e, plain, err = decoder.Decode(plain)
		if err == nil && len(events) > 0 && e.Seq != events[len(events)-1].Seq+1 {
			return nil
		}
		events = append(events, e)
	}
	if err != nil {
		return nil
	}
	b.events = events
	return events
}
