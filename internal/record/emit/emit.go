// Package emit appends a caller's own events, and gives their sequence numbers.
//
//	em := emit.Emitter{Writer: w, Store: s, Event: codec.Event{Scope: "ci", Name: "Step"}, Output: os.Stdout}
//	err := em.Lines(os.Stdin)
//
// An [Emitter] belongs to one goroutine. Any number of them, in any processes, may share a spool.
package emit

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
)

const readBytes = 256 << 10

// ErrTooLarge reports input past the limit for one event.
var ErrTooLarge = fmt.Errorf("%w: its payload is over the limit of 256 MiB", codec.ErrTooLarge)

// Emitter appends events that differ only in payload.
type Emitter struct {
	Writer *spool.Writer
	Store  store.Store
	// Event is the envelope. With no time, each event gets that of its append.
	Event codec.Event
	// Sync makes safe mean on disk, and not only beyond the death of any process.
	Sync bool
	// Output gets each sequence number, on a line, once its event is safe.
	Output io.Writer

	unconfirmed []byte
}

// One appends an event with all of input as its payload. SizeHint may be 0.
func (em *Emitter) One(input io.Reader, sizeHint int64) error {
	if sizeHint > codec.MaxPayloadBytes {
		return ErrTooLarge
	}
	payload := bytes.NewBuffer(make([]byte, 0, sizeHint+bytes.MinRead))
	if _, err := payload.ReadFrom(io.LimitReader(input, codec.MaxPayloadBytes+1)); err != nil {
		return err
	}
	return errors.Join(em.append(payload.Bytes()), em.confirm())
}

// Lines appends an event for each line of input that is not empty, without its
// line ending or a leading byte order mark.
func (em *Emitter) Lines(input io.Reader) error {
	// Confirming before each read makes one sync serve all the lines that have
	// come, and never keeps a number from a caller who waits for it.
	lines := bufio.NewScanner(readerFunc(func(b []byte) (int, error) {
		if err := em.confirm(); err != nil {
			return 0, err
		}
		return input.Read(b)
	}))
	lines.Buffer(make([]byte, readBytes), codec.MaxPayloadBytes+len("\r\n"))
	lines.Split(splitLines())
	for n := 1; lines.Scan(); n++ {
		line := lines.Bytes()
		if n == 1 {
			if bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff")) {
				return errors.New("the lines are UTF-16; save them as UTF-8")
			}
			line = bytes.TrimPrefix(line, []byte("\xef\xbb\xbf"))
		}
		if len(line) == 0 {
			continue
		}
		if err := em.append(line); err != nil {
			return errors.Join(fmt.Errorf("line %d: %w", n, err), em.confirm())
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errors.Join(ErrTooLarge, em.confirm())
	}
	return cmp.Or(lines.Err(), em.confirm())
}

// splitLines is bufio.ScanLines, but does not search a long line again after each read.
func splitLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(b []byte) (int, error) { return f(b) }

func (em *Emitter) append(payload []byte) error {
	e := em.Event
	e.Time = cmp.Or(e.Time, time.Now())
	e.Payload = payload
	seq, err := em.Writer.Append(&e)
	switch {
	case errors.Is(err, ring.ErrTooLarge):
		seq, err = em.overflow(&e)
	case errors.Is(err, ring.ErrFull):
		err = errors.Join(fmt.Errorf(`%w and was not drained; run "reel flush", and see "reel status"`, err), em.Writer.DrainErr)
	}
	if err == nil {
		em.unconfirmed = fmt.Appendln(em.unconfirmed, seq)
	}
	return err
}

// overflow sends an event that is too large for the ring by way of the flusher.
func (em *Emitter) overflow(e *codec.Event) (uint64, error) {
	before, err := em.Writer.Ring.Stats()
	if err != nil {
		return 0, err
	}
	id, err := em.Writer.Overflow(e)
	if err != nil {
		return 0, err
	}
	if err := em.Writer.Drain(); err != nil {
		return 0, fmt.Errorf("the event is safe in %s, but has no sequence number yet: %w", em.Writer.Spool.OverflowDir(), err)
	}
	view, err := em.Store.View(em.Writer.Spool)
	if err != nil {
		return 0, err
	}
	defer view.Close()
	for _, log := range view.Logs {
		if log.ID != view.Spools[0].Log {
			continue
		}
		for e, err := range log.Events(archive.Filter{From: before.Last + 1, Overflow: id}) {
			return e.Seq, err
		}
	}
	return 0, fmt.Errorf(`overflow file %s is not in the log; see "reel status"`, id)
}

func (em *Emitter) confirm() error {
	if len(em.unconfirmed) == 0 {
		return nil
	}
	safe := em.Writer.Ring.Check
	if em.Sync {
		safe = em.Writer.Ring.Sync
	}
	numbers := em.unconfirmed
	em.unconfirmed = em.unconfirmed[:0]
	if err := safe(); err != nil {
		return err
	}
	_, err := em.Output.Write(numbers)
	return err
}
