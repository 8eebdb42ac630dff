// Package pack compresses the archive's blocks and the lake's pages, each as one zstd frame.
//
//	p, err := pack.TakeTight(ctx)
//	defer p.Release()
//	for !p.IsFull(8 << 20) {
//		p.Write(record)
//	}
//	frame := p.End()
//
// It keeps no more of what it is given than its window, so a frame may be far larger than the memory that it takes.
// Any number of goroutines may take a [Packer], and each belongs to one.
package pack

import (
	"bytes"
	"context"
	"encoding/binary"
	"runtime/debug"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Effort says how hard to compress.
type Effort int

const (
	// Quick is for what is being recorded.
	Quick Effort = iota
	// Tight takes twelve times as long, and 45 MB of memory. It saves a sixth, and far more where text repeats itself from afar.
	Tight
)

const (
	quickWindowBytes = 2 << 20
	tightWindowBytes = 8 << 20

	// MaxRunBytes is as far as a frame goes on for the sake of repeats. A reader holds that much at once.
	MaxRunBytes = 64 << 20
	// A stretch that shrinks by repeatRatio or more is taken to be a repeat. New text shrinks about five times.
	stretchBytes = 2 << 20
	repeatRatio  = 24

	// longWriteBytes is the size from which a write gets its room at once, judged by how its beginning shrinks. To grow would copy it.
	longWriteBytes = 8 << 20
	// maxSpareBytes bounds the buffer that a packer keeps for its next frame.
	maxSpareBytes = 2 << 20
)

// Packer makes one frame after another.
type Packer struct {
	effort  Effort
	encoder *zstd.Encoder
	// output has room for a header, and then the frame so far. It is nil between frames.
	output     *bytes.Buffer
	spare      []byte
	plainBytes int
	// The current stretch began at these sizes, and the one before it was a repeat or not.
	stretchPlain, stretchPacked int
	isRepeating                 bool

	endedWork int64
	word      [4]byte
}

var (
	quickPackers = sync.Pool{New: func() any { return newPacker(Quick) }}
	// tightTurn lets a process have one tight packer at a time.
	tightTurn = make(chan struct{}, 1)
)

func newPacker(effort Effort) *Packer {
	level := zstd.SpeedFastest
	windowBytes := quickWindowBytes
	if effort == Tight {
		level = zstd.SpeedBestCompression
		windowBytes = tightWindowBytes
	}
	encoder, _ := zstd.NewWriter(nil, // only a bad option can fail
		zstd.WithEncoderLevel(level),
		zstd.WithWindowSize(windowBytes),
		zstd.WithAllLitEntropyCompression(true), // base64 has no matches, and still shrinks by a quarter
		zstd.WithLowerEncoderMem(true),
		zstd.WithEncoderConcurrency(1),
		zstd.WithZeroFrames(true),
	)
	return &Packer{effort: effort, encoder: encoder}
}

// TakeTight waits for the process's one [Tight] packer, which the caller must release.
func TakeTight(ctx context.Context) (*Packer, error) {
	select {
	case tightTurn <- struct{}{}:
		debug.FreeOSMemory() // or it would come on top of the last one, and of all other garbage
		return newPacker(Tight), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// TakeQuick returns a [Quick] packer, which the caller must release.
func TakeQuick() *Packer { return quickPackers.Get().(*Packer) }

// Release gives the packer up, with any frame that it has not ended.
func (p *Packer) Release() {
	p.reset()
	if p.effort == Quick {
		quickPackers.Put(p)
		return
	}
	p.encoder = nil
	<-tightTurn
}

func (p *Packer) reset() {
	p.encoder.Reset(nil)
	*p = Packer{effort: p.effort, encoder: p.encoder, spare: p.spare, endedWork: p.Work()}
}

func (p *Packer) begin() {
	if p.output == nil {
		p.output = bytes.NewBuffer(append(p.spare, make([]byte, zstd.HeaderMaxSize)...))
		p.spare = nil
		p.encoder.Reset(p.output)
	}
}

// Write adds to the frame. It never fails.
func (p *Packer) Write(b []byte) (int, error) {
	p.begin()
	p.plainBytes += len(b)
	if len(b) < longWriteBytes {
		return p.encoder.Write(b)
	}
	before := p.output.Len()
	_, _ = p.encoder.Write(b[:longWriteBytes/2])
	ratio := float64(p.output.Len()-before) / (longWriteBytes / 2)
	p.output.Grow(int(min(1.01, 1.5*ratio) * float64(len(b))))
	_, err := p.encoder.Write(b[longWriteBytes/2:])
	return len(b), err
}

// Add is Write for a caller that needs no [io.Writer].
func (p *Packer) Add(b []byte) { _, _ = p.Write(b) }

// AddUint32 adds four bytes, the least first.
func (p *Packer) AddUint32(n uint32) {
	binary.LittleEndian.PutUint32(p.word[:], n)
	p.Add(p.word[:])
}

// PlainBytes returns how much the frame has been given.
func (p *Packer) PlainBytes() int { return p.plainBytes }

// Work measures all that a tight packer has done, in bytes of output. Repeats give next to none, so they count for their time.
func (p *Packer) Work() int64 {
	if p.output == nil {
		return p.endedWork
	}
	return p.endedWork + WorkFor(int64(p.plainBytes), int64(p.output.Len()))
}

// WorkFor is the [Packer.Work] that it takes to pack so much into so much.
func WorkFor(plainBytes, packedBytes int64) int64 { return max(packedBytes, plainBytes/repeatRatio) }

// IsFull reports whether the frame should end here. That is once it has usualBytes, unless it is
// repeating itself, as a file does that is rewritten each turn. A new frame would store all that again.
func (p *Packer) IsFull(usualBytes int) bool {
	if plain := p.plainBytes - p.stretchPlain; plain >= stretchBytes {
		p.isRepeating = p.output.Len()-p.stretchPacked <= plain/repeatRatio
		p.stretchPlain = p.plainBytes
		p.stretchPacked = p.output.Len()
	}
	return p.plainBytes >= MaxRunBytes || p.plainBytes >= usualBytes && !p.isRepeating
}

// End returns the frame, which has a checksum and says how large its content is.
func (p *Packer) End() []byte {
	p.begin()
	defer p.reset()
	_ = p.encoder.Close() // it writes to memory
	all := p.output.Bytes()
	if cap(all) <= maxSpareBytes {
		p.spare = all[:0]
		all = bytes.Clone(all)
	}
	var header zstd.Header
	blocks, _ := header.DecodeAndStrip(all[zstd.HeaderMaxSize:]) // it has just been made
	if header.HasFCS && p.effort == Quick {
		return all[zstd.HeaderMaxSize:]
	}
	// The encoder wrote its header before it knew the size.
	header.FrameContentSize = uint64(p.plainBytes)
	if p.effort == Tight {
		header.SingleSegment = false
		header.WindowSize = tightWindowBytes
	}
	encoded, _ := header.AppendTo(nil) // it has no way to fail
	frame := all[len(all)-len(blocks)-len(encoded):]
	copy(frame, encoded)
	return frame
}

// Describe reads the header at the start of a frame. A tight one is known by its window.
func Describe(frame []byte) (plainBytes uint64, effort Effort, ok bool) {
	var header zstd.Header
	if header.Decode(frame) != nil {
		return 0, Quick, false
	}
	if !header.SingleSegment && header.WindowSize == tightWindowBytes {
		effort = Tight
	}
	return header.FrameContentSize, effort, true
}
