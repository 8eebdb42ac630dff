package peer

import (
	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"
)

// Limit is the least that a checksummed log can do: hash each line and copy it
// into resident memory of that size. It holds a quarter of that between releases.
func Limit(sizeBytes int) Kind {
	return Kind{Name: "xxhash and a copy", Create: func(string) (Log, error) {
		memory, err := resident(sizeBytes)
		return &limit{memory: memory}, err
	}}
}

func resident(sizeBytes int) ([]byte, error) {
	memory, err := unix.Mmap(-1, 0, sizeBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // as the ring asks for
	clear(memory)
	return memory, err
}

type limit struct {
	polled
	memory        []byte
	written, read int
	sums          uint64
}

func (l *limit) Append(line []byte) error {
	l.sums += xxhash.Sum64(line)
	l.written += copy(l.memory[l.written:], line)
	return nil
}

func (l *limit) Read(visit func([]byte)) error {
	l.read += visitLines(l.memory[l.read:l.written], visit)
	if l.read > len(l.memory)/4*3 {
		l.written, l.read = 0, 0
	}
	return nil
}

func (*limit) Sync() error    { return nil }
func (l *limit) Close() error { return unix.Munmap(l.memory) }
