package transcript

import (
	"bytes"
	"cmp"
	"io"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// MaxWaitBytes is the size past which a frame stops waiting for a partner.
	MaxWaitBytes = 16 << 20
	// MaxFrameBytes is the size at which a frame ends even inside a line.
	MaxFrameBytes = 64 << 20

	readBytes     = 256 << 10
	maxSpareBytes = 4 << 20
)

// Ending says why a frame ends where it does.
type Ending string

const (
	// Whole frames have every pair complete.
	Whole Ending = "whole"
	// Unpaired frames gave up on a partner, at MaxWaitMessages or MaxWaitBytes.
	Unpaired Ending = "unpaired"
	// Split frames end inside a line, at MaxFrameBytes.
	Split Ending = "split"
	// Provisional frames hold what is still open at the end of the input: a call
	// in flight, or half a line. Cutting the same bytes again once there are more
	// gives the frame that supersedes it.
	Provisional Ending = "provisional"
)

// Frame is a run of a transcript's bytes.
type Frame struct {
	// Bytes are valid until the next call of Next.
	Bytes  []byte
	Ending Ending
	// Time is that of the last record that has a possible one, or zero.
	Time time.Time
}

// Cutter reads frames from a transcript. Its memory is that of the largest frame.
type Cutter struct {
	input  io.Reader
	err    error  // what ended the input
	buffer []byte // the frame being built, and what has been read beyond it
	store  []byte // the array under buffer
	pairs  pairs

	dialect Dialect // Unknown until a record tells
	began   time.Time
	outline outline
	record  Object
	line    Pairing
}

// NewCutter reads from input, which must start at a frame boundary.
func NewCutter(input io.Reader) *Cutter {
	return &Cutter{
		input:   input,
		pairs:   pairs{seen: map[string]side{}, open: map[string]wait{}},
		dialect: Unknown,
		began:   time.Now(),
	}
}

// Next returns the next frame, or io.EOF. If the input fails, its error follows a
// provisional frame with whatever was read.
func (c *Cutter) Next() (Frame, error) {
	c.pairs.reset()
	var frame Frame
	end := 0
	for frame.Ending == "" {
		start := end
		terminated := false
		end, terminated = c.lineEnd(start)
		line := c.buffer[start:end]
		switch {
		case end == 0:
			c.releaseStore()
			return Frame{}, c.err
		case !terminated && end == MaxFrameBytes:
			frame.Ending = Split
		case !terminated && !wholeRecord(line):
			frame.Ending = Provisional
		default:
			c.readLine(line)
			c.pairs.add(&c.line)
			if IsPossible(c.line.Time, c.began) {
				frame.Time = c.line.Time
			}
			frame.Ending = c.ending(end)
		}
	}
	frame.Bytes = c.buffer[:end:end]
	c.buffer = c.buffer[end:]
	return frame, nil
}

// readLine takes what it can from a line that is not valid JSON.
func (c *Cutter) readLine(line []byte) {
	c.line = Pairing{halves: c.line.halves[:0]}
	line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	if len(line) == 0 {
		return
	}
	if record, isRecord := c.outline.readRecord(withoutLineEnd(line)); isRecord {
		c.readRecord(record)
		return
	}
	// After a crash, the next record is glued to the start of the one that was being written.
	at := bytes.Index(line[1:], []byte(claudeRecordStart)) + 1
	if at > 0 && !IsValidJSON(line) {
		c.readValues(line[:at])
		line = line[at:]
	}
	c.readValues(line)
}

func (c *Cutter) readValues(text []byte) {
	first := gjson.Parse(asString(text))
	switch {
	case !first.IsObject():
	case bytes.Contains(text, []byte("}{")):
		gjson.ForEachLine(asString(text), func(value gjson.Result) (more bool) {
			c.readRecord(rawOf(value))
			return true
		})
	default:
		c.readRecord(rawOf(first))
	}
}

func (c *Cutter) readRecord(value rawValue) {
	c.record.readRaw(value)
	if c.dialect == Unknown {
		c.dialect = dialectOf(&c.record)
	}
	before := c.line
	c.dialect.Pair(&c.record, &c.line)
	c.line.Time = cmp.Or(c.line.Time, before.Time)
	c.line.Message = c.line.Message || before.Message
}

// ending returns "" while the frame must go on.
func (c *Cutter) ending(frameBytes int) Ending {
	switch waiting := len(c.pairs.open) > 0; {
	case waiting && frameBytes < MaxWaitBytes:
		return ""
	case waiting || c.pairs.gaveUp:
		return Unpaired
	default:
		return Whole
	}
}

func wholeRecord(line []byte) bool {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
	return len(line) > 0 && line[0] == '{' && line[len(line)-1] == '}' && IsValidJSON(line)
}

// lineEnd reads until the line at start ends, the input does, or the frame is full.
func (c *Cutter) lineEnd(start int) (end int, terminated bool) {
	for end = start; ; c.fill() {
		limit := min(len(c.buffer), MaxFrameBytes)
		if i := bytes.IndexByte(c.buffer[end:limit], '\n'); i >= 0 {
			return end + i + 1, true
		}
		end = limit
		if end == MaxFrameBytes || c.err != nil {
			return end, false
		}
	}
}

// spareStores saves an import of many files from growing a buffer for each.
var spareStores = sync.Pool{New: func() any { return new([]byte) }}

func (c *Cutter) releaseStore() {
	if c.store != nil && len(c.store) <= maxSpareBytes {
		spareStores.Put(new(c.store))
	}
	c.store = nil
	c.buffer = nil
}

func (c *Cutter) fill() {
	n := len(c.buffer)
	if cap(c.buffer)-n < readBytes/8 {
		if c.store == nil {
			c.store = *spareStores.Get().(*[]byte)
		}
		if len(c.store) < n+readBytes {
			c.store = make([]byte, min(2*n, MaxFrameBytes)+readBytes)
		}
		c.buffer = c.store[:copy(c.store, c.buffer)]
	}
	read, err := io.ReadAtLeast(c.input, c.buffer[n:min(cap(c.buffer), max(2*n, n+readBytes))], 1)
	c.buffer = c.buffer[:n+read]
	c.err = err
}
