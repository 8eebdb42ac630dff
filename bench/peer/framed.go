package peer

import (
	"encoding/binary"
	"errors"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

const headerBytes = 32

// Framed is [Limit] with the least that a log needs if processes share it and may be killed: a lock, a header
// for each line, and a store that commits it. It checks nothing, catches no fault, wakes nobody and frees no space.
func Framed(sizeBytes int) Kind {
	return Kind{Name: "that, locked and framed", Create: func(string) (Log, error) {
		memory, err := resident(sizeBytes)
		return &framed{limit: limit{memory: memory}}, err
	}}
}

type framed struct {
	limit
	lock atomic.Uint32
	tail atomic.Uint64
	seq  uint64
}

func (f *framed) Append(line []byte) error {
	sum := xxhash.Sum64(line)
	if !f.lock.CompareAndSwap(0, 1) {
		return errors.New("it has one writer")
	}
	f.seq++
	frame := f.memory[f.tail.Load():]
	binary.LittleEndian.PutUint64(frame, f.seq)
	binary.LittleEndian.PutUint64(frame[8:], uint64(len(line)))
	binary.LittleEndian.PutUint64(frame[16:], sum)
	binary.LittleEndian.PutUint64(frame[24:], sum^f.seq)
	copy(frame[headerBytes:], line)
	f.tail.Add(uint64(headerBytes + len(line)))
	f.lock.Store(0)
	return nil
}

func (f *framed) Read(visit func([]byte)) error {
	for f.read < int(f.tail.Load()) {
		frame := f.memory[f.read:]
		length := int(binary.LittleEndian.Uint64(frame[8:]))
		visit(frame[headerBytes:][:length])
		f.read += headerBytes + length
	}
	if f.read > len(f.memory)/4*3 {
		f.read = 0
		f.tail.Store(0)
	}
	return nil
}
