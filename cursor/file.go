package cursor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/ring"
)

const (
	magic         = "REELCURS"
	formatVersion = 1
	slotBytes     = 56
	slotStride    = 4096
	passiveFlag   = 1
)

var (
	// ErrBusy reports that the cursor is open elsewhere.
	ErrBusy = errors.New("cursor is in use")
	// ErrDamaged reports a cursor file that fails its checksum.
	ErrDamaged = errors.New("cursor is damaged")
	// ErrVersion reports a format that only a later release can read.
	ErrVersion = errors.New("cursor has a newer format; upgrade Reel")
)

type slot struct {
	passive bool
	count   uint64
	log     ring.ID
	seq     uint64
}

// in returns the position in r. One that was made for an earlier ring counts for nothing.
func (s slot) in(r *ring.Ring) uint64 {
	if s.log != r.ID() {
		return 0
	}
	return s.seq
}

func (s slot) offset() int64 { return int64(s.count%2) * slotStride }

func (s slot) encode() []byte {
	var flags uint32
	if s.passive {
		flags = passiveFlag
	}
	b := append(make([]byte, 0, slotBytes), magic...)
	b = binary.LittleEndian.AppendUint32(b, formatVersion)
	b = binary.LittleEndian.AppendUint32(b, flags)
	b = binary.LittleEndian.AppendUint64(b, s.count)
	b = append(b, s.log[:]...)
	b = binary.LittleEndian.AppendUint64(b, s.seq)
	return binary.LittleEndian.AppendUint64(b, xxhash.Sum64(b))
}

// encodeFile returns a file that holds s in both slots.
func (s slot) encodeFile() []byte {
	b := make([]byte, slotStride, slotStride+slotBytes)
	copy(b, s.encode())
	return append(b, s.encode()...)
}

// readSlots returns the newest valid slot, and whether both were valid.
func readSlots(f *os.File) (newest slot, intact bool, err error) {
	var file [slotStride + slotBytes]byte
	if _, err := f.ReadAt(file[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return slot{}, false, err
	}
	intact = true
	for _, b := range [][]byte{file[:slotBytes], file[slotStride:]} {
		if string(b[:8]) != magic || binary.LittleEndian.Uint64(b[48:]) != xxhash.Sum64(b[:48]) {
			intact = false
			continue
		}
		if binary.LittleEndian.Uint32(b[8:]) != formatVersion {
			return slot{}, false, fmt.Errorf("%s: %w", f.Name(), ErrVersion)
		}
		if count := binary.LittleEndian.Uint64(b[16:]); count >= newest.count {
			newest = slot{
				passive: binary.LittleEndian.Uint32(b[12:])&passiveFlag != 0,
				count:   count, log: ring.ID(b[24:40]), seq: binary.LittleEndian.Uint64(b[40:]),
			}
		}
	}
	return newest, intact, nil
}
