// Package load is what the harness and its worker processes say to each other, and the lines that they write.
package load

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"time"
)

// RelaySocket is the name of a relay's socket, in the folder of its ring.
const RelaySocket = "relay.sock"

// Order tells a writer to append as fast as it can for a while.
type Order struct {
	Start  time.Time
	Window time.Duration
	// Sync makes it sync after each append.
	Sync bool
}

// Report answers an Order.
type Report struct {
	// InWindow leaves out the one append that ended too late.
	Appends, InWindow int
	// Took is the window, or less if the ring filled up.
	Took time.Duration
	// Longest is the time that the slowest append took.
	Longest time.Duration
}

// Arrival is a line that woke a reader.
type Arrival struct {
	At   time.Time
	Line []byte
}

// Text returns a line of letters, sizeBytes long with its newline, that depends only on the seed.
func Text(sizeBytes int, seed uint64) []byte {
	random, line := rand.New(rand.NewPCG(seed, 0)), make([]byte, sizeBytes)
	for i := range line {
		line[i] = 'a' + byte(random.IntN(26))
	}
	line[sizeBytes-1] = '\n'
	return line
}

const (
	stampBytes = 16
	lineBytes  = 1 << 10
)

// Writer makes one writer's lines. Each is 1 KiB, and starts with the writer's number and its own.
type Writer struct {
	line []byte
	next uint64
}

// NewWriter returns the writer of that number.
func NewWriter(number int) *Writer {
	return &Writer{line: Text(lineBytes, uint64(number)), next: uint64(number) << 48}
}

// Line returns the current line, which is valid until the next call.
func (w *Writer) Line() []byte {
	var stamp [8]byte
	binary.BigEndian.PutUint64(stamp[:], w.next)
	hex.Encode(w.line, stamp[:])
	return w.line
}

// Advance goes on to the next line.
func (w *Writer) Advance() { w.next++ }

// Audit checks that each writer's lines arrive whole, once and in order.
type Audit map[uint16]*Writer

// Check takes the next line of the log.
func (a Audit) Check(line []byte) error {
	var stamp [8]byte
	if _, err := hex.Decode(stamp[:], line[:min(len(line), stampBytes)]); err != nil {
		return fmt.Errorf("%.24q is no writer's line", line)
	}
	number := binary.BigEndian.Uint16(stamp[:])
	if a[number] == nil {
		a[number] = NewWriter(int(number))
	}
	if want := a[number].Line(); !bytes.Equal(line, want) {
		return fmt.Errorf("read %.24q, which is not the line %.16q", line, want)
	}
	a[number].Advance()
	return nil
}
