package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/avro"
	"github.com/reel/reel/flush"
)

// maxPackedBytes bounds what Unpack holds in memory: a batch and the largest event.
const maxPackedBytes = 2 * codec.MaxPayloadBytes

// Pack writes consecutive frames as one container in the format of a segment, for
// a sink that keeps them elsewhere. Metadata is added to its header.
func Pack(w io.Writer, log string, metadata map[string]string, frames []flush.Frame) error {
	h := newHeader(log)
	maps.Copy(h.metadata, metadata)
	h.metadata[keyCheck] = h.check()
	blocks, err := encodeBlocks(frames)
	if err == nil {
		_, err = w.Write(h.encode())
	}
	for i := 0; err == nil && i < len(blocks); i++ {
		err = blocks[i].writeTo(w, h.marker)
	}
	return err
}

// Unpack returns the metadata and frames of a container, all or none.
func Unpack(container []byte) (metadata map[string]string, frames []flush.Frame, err error) {
	h, length, intact := parseHeader(container)
	if !intact {
		return nil, nil, fmt.Errorf("header: %w", ErrDamaged)
	}
	if h.metadata[keyFormat] != formatVersion {
		return nil, nil, ErrVersion
	}
	decoder, err := avro.NewDecoder(h.metadata[keySchema])
	var encoder codec.Encoder
	for rest, total := container[length:], 0; err == nil && len(rest) > 0; {
		_, dataBytes, n, ok := blockLengths(rest)
		var events []codec.Event
		if end := n + int(dataBytes); ok && end <= len(rest) && bytes.HasPrefix(rest[end:], h.marker[:]) {
			events = new(buffers).decodeEvents(decoder, rest[n:end])
			rest = rest[end+markerBytes:]
		}
		if len(events) == 0 {
			return nil, nil, fmt.Errorf("block: %w", ErrDamaged)
		}
		known := len(frames)
		frames, err = appendFrames(frames, &encoder, events)
		for _, f := range frames[known:] {
			total += len(f.Payload)
		}
		if total > maxPackedBytes {
			err = errors.New("container holds more than 512 MiB")
		}
	}
	if err != nil {
		return nil, nil, err
	}
	return h.metadata, frames, nil
}
