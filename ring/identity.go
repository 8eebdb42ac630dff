package ring

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/ring/durable"
)

const (
	magic         = "REELRING"
	formatVersion = 1

	blockBytes    = 4096
	stateOffset   = 1 * blockBytes
	spareOffset   = 2 * blockBytes
	dataOffset    = 4 * blockBytes
	identityBytes = 48

	defaultSizeBytes = 64 << 20
	maxSizeBytes     = 1 << 40
)

// ID names a log. Every new ring gets a random one.
type ID [16]byte

// String returns the id as 32 hexadecimal digits.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// identity is the part of the header that never changes.
type identity struct {
	id        ID
	sizeBytes uint64
}

func (i identity) salt() uint64 { return xxhash.Sum64(i.id[:]) }

func (i identity) encode() []byte {
	b := append(make([]byte, 0, identityBytes), magic...)
	b = binary.LittleEndian.AppendUint64(b, formatVersion)
	b = binary.LittleEndian.AppendUint64(b, i.sizeBytes)
	b = append(b, i.id[:]...)
	return binary.LittleEndian.AppendUint64(b, xxhash.Sum64(b))
}

func readIdentity(f io.ReaderAt, fileBytes int64) (identity, error) {
	var b [identityBytes]byte
	if _, err := f.ReadAt(b[:], 0); errors.Is(err, io.EOF) {
		return identity{}, ErrTruncated
	} else if err != nil {
		return identity{}, err
	}
	return parseIdentity(b, fileBytes)
}

func parseIdentity(b [identityBytes]byte, fileBytes int64) (identity, error) {
	if string(b[:8]) != magic || binary.LittleEndian.Uint64(b[40:]) != xxhash.Sum64(b[:40]) {
		return identity{}, ErrHeader
	}
	if v := binary.LittleEndian.Uint64(b[8:]); v != formatVersion {
		return identity{}, fmt.Errorf("%w (found version %d, can read %d)", ErrVersion, v, formatVersion)
	}
	i := identity{id: ID(b[24:40]), sizeBytes: binary.LittleEndian.Uint64(b[16:])}
	if i.sizeBytes == 0 || i.sizeBytes > maxSizeBytes || i.sizeBytes%blockBytes != 0 {
		return identity{}, ErrHeader
	}
	if uint64(fileBytes) < dataOffset+i.sizeBytes {
		return identity{}, ErrTruncated
	}
	return i, nil
}

// blankHeader returns a header with both identities and no state.
func (i identity) blankHeader() []byte {
	header := make([]byte, dataOffset)
	copy(header, i.encode())
	copy(header[spareOffset:], i.encode())
	return header
}

// intactIn reports whether everything in header but the state is as created.
func (i identity) intactIn(header []byte) bool {
	want := i.blankHeader()
	const stateEnd = stateOffset + stateBytes
	return bytes.Equal(header[:stateOffset], want[:stateOffset]) && bytes.Equal(header[stateEnd:dataOffset], want[stateEnd:])
}

// create publishes an empty ring, with every block allocated.
func create(path string, sizeBytes int64) error {
	i := identity{sizeBytes: uint64(sizeBytes+blockBytes-1) &^ (blockBytes - 1)}
	// The kernel seeds this generator, and crypto/rand would slow every hook's start.
	binary.LittleEndian.PutUint64(i.id[:], rand.Uint64())
	binary.LittleEndian.PutUint64(i.id[8:], rand.Uint64())
	header := i.blankHeader()
	stateAt(header).reset(i.salt())
	return durable.Publish(path, func(f *os.File) error {
		if err := allocate(f, int64(dataOffset+i.sizeBytes)); err != nil {
			return fmt.Errorf("allocate %d bytes for %s: %w", i.sizeBytes, path, err)
		}
		_, err := f.WriteAt(header, 0)
		return err
	})
}
