package archive

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/codec/avro"
)

const (
	containerMagic = "Obj\x01"
	formatVersion  = "1"
	markerBytes    = 16
	maxHeaderBytes = 64 << 10

	keySchema = "avro.schema"
	keyFormat = "reel.format"
	keyLog    = "reel.log"
	keyCheck  = "reel.check"
)

type marker [markerBytes]byte

// header is the start of an Avro container file. It is written and read here,
// not by a container library, because blocks must be found by offset, written
// from several goroutines, and read past damage.
type header struct {
	metadata map[string]string
	marker   marker
}

func newHeader(log string) header {
	h := header{metadata: map[string]string{
		keySchema: avro.Schema(), "avro.codec": "zstandard", keyFormat: formatVersion, keyLog: log,
	}}
	rand.Read(h.marker[:])
	h.metadata[keyCheck] = h.check()
	return h
}

// check is the hash of the header as it would be without its check.
func (h header) check() string {
	h.metadata = maps.Clone(h.metadata)
	delete(h.metadata, keyCheck)
	return strconv.FormatUint(xxhash.Sum64(h.encode()), 16)
}

func (h header) encode() []byte {
	b := binary.AppendVarint([]byte(containerMagic), int64(len(h.metadata)))
	for _, key := range slices.Sorted(maps.Keys(h.metadata)) {
		for _, text := range []string{key, h.metadata[key]} {
			b = append(binary.AppendVarint(b, int64(len(text))), text...)
		}
	}
	return append(append(b, 0), h.marker[:]...)
}

// parseHeader returns the header at the start of b and its length. A damaged
// header still has a length if its structure holds, and otherwise has 0.
func parseHeader(b []byte) (h header, length int, intact bool) {
	h.metadata = map[string]string{}
	input := bytes.NewBuffer(b)
	input.Next(len(containerMagic))
	pairs, err := binary.ReadVarint(input)
	text := func() string {
		var n int64
		n, err = binary.ReadVarint(input)
		if err != nil || n < 0 {
			return ""
		}
		return string(input.Next(int(n)))
	}
	for ; pairs > 0 && err == nil; pairs-- {
		key := text()
		h.metadata[key] = text()
	}
	end := input.Next(1 + markerBytes)
	if len(end) <= markerBytes || end[0] != 0 {
		return h, 0, false
	}
	h.marker = marker(end[1:])
	length = len(b) - input.Len()
	return h, length, h.metadata[keyCheck] == h.check() && bytes.Equal(b[:length], h.encode())
}
