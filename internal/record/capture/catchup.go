package capture

import (
	"errors"
	"io"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/ring"
)

// A full disk takes no checkpoint, but the ring has its blocks already and goes on
// taking frames. It also keeps them, since the archive cannot grow. So a capture
// that cannot save its checkpoint reads from the ring what earlier ones recorded,
// and does not fill it with the same bytes at every turn.

// diskIsFull reports whether err says that there is no room, in blocks, inodes or quota.
func diskIsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// unlessDiskIsFull drops the error of a cache that has no room. A capture does not need its caches.
func unlessDiskIsFull(err error) error {
	if diskIsFull(err) {
		return nil
	}
	return err
}

// ringFrame is a transcript frame in the ring, without its bytes.
type ringFrame struct {
	transcript.Location
	end     transcript.Point
	session string
	agent   string
}

// ringIndex lists the ring's transcript frames by path. It reads each frame once,
// however many files are captured.
type ringIndex struct {
	reader *ring.Reader
	frames map[string][]ringFrame
}

// update reads the frames that are new. What it misses is only recorded twice.
func (x *ringIndex) update(r *ring.Ring, deadline time.Time) {
	if x.reader == nil {
		x.reader = r.NewReader(0)
		x.frames = map[string][]ringFrame{}
	}
	for !expired(deadline) {
		frame, err := x.reader.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		_, damaged := errors.AsType[*ring.DamageError](err)
		_, lapped := errors.AsType[*ring.LappedError](err)
		if err == nil {
			x.add(frame.Payload)
		} else if !damaged && !lapped {
			return
		}
	}
}

func (x *ringIndex) add(frame []byte) {
	e, err := codec.Decode(frame)
	if err != nil {
		return
	}
	location, ok := transcript.LocationOf(&e)
	if !ok {
		return
	}
	x.frames[location.Path] = append(x.frames[location.Path], ringFrame{
		Location: location,
		end:      location.Start.After(e.Payload),
		session:  e.CorrelationID,
		agent:    e.Handle,
	})
}

// catchUp brings the checkpoint up to the frames that were recorded after it, if it cannot be saved.
func (r *run) catchUp() error {
	log := r.Writer.Ring
	if log == nil {
		return nil
	}
	state := &r.state
	honored := log.Honors(state.Receipt)
	unchanged := honored && state.Finished && state.Stamp == r.source.stamp
	if unchanged || !diskIsFull(r.file.save(*state)) {
		return nil
	}
	deadline := r.Deadline
	if !deadline.IsZero() { // leave half of the time to record in
		deadline = deadline.Add(-time.Until(deadline) / 2)
	}
	r.index.update(log, deadline)
	receipt, err := log.Receipt()
	if err != nil {
		return err
	}
	if !honored { // its frames may be gone, so nothing can build on them
		state.Lineage = ""
	}
	for _, frame := range r.index.frames[strings.ToValidUTF8(r.source.name(), "\ufffd")] {
		if state.advance(frame) {
			state.Receipt = receipt
			state.Path = r.source.Path
		}
	}
	return nil
}

// advance makes the checkpoint what it was once the frame had been recorded. It
// reports false for a frame that does not follow from the checkpoint or start a file.
func (c *checkpoint) advance(frame ringFrame) bool {
	if frame.CapturedMicros < c.CapturedMicros || !c.enterGeneration(frame) {
		return false
	}
	if frame.Start != c.lastMark() && frame.Start != c.Seen {
		return false
	}
	if frame.Ending != transcript.Provisional && frame.end != frame.Start {
		c.addMark(frame.end)
	}
	if frame.end.Offset >= c.Seen.Offset {
		c.Seen = frame.end
	}
	c.CapturedMicros = frame.CapturedMicros
	c.Announced = true
	c.Finished = false
	return true
}

// enterGeneration reports whether the checkpoint is, or could be moved, in the frame's generation.
func (c *checkpoint) enterGeneration(frame ringFrame) bool {
	keptMarks := slices.Index(c.Marks, frame.Base) + 1
	sharesBase := keptMarks > 0 || frame.Base == transcript.Point{}
	switch {
	case frame.Lineage == c.Lineage && frame.Generation == c.Generation:
		return true
	case frame.Lineage == c.Lineage && frame.Generation > c.Generation && sharesBase:
	case frame.Lineage != c.Lineage && frame.Start == transcript.Point{}:
		c.Transcript = frame.Transcript
		c.Lineage = frame.Lineage
		c.Root = frame.Root
		c.Label = label{Session: frame.session, Agent: frame.agent, Named: true}
	default:
		return false
	}
	c.Generation = frame.Generation
	c.Marks = c.Marks[:keptMarks]
	c.Base = frame.Base
	c.Seen = c.lastMark()
	return true
}
