package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/agent"
)

// saveEveryBytes is how much work a killed capture can lose.
const saveEveryBytes = 32 << 20

// ErrSpool marks a failure of the spool, and not of the file. No checkpoint is saved after it.
var ErrSpool = errors.New("cannot write to the spool")

func (r *run) record() error {
	c := &r.state
	at := c.lastMark()
	next := r.source.frames(at.Offset)
	saved := at.Offset
	for {
		frame, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if frame.Ending == transcript.Provisional && c.Seen.Offset > at.Offset {
			// Only what the last provisional frame lacks.
			frame.Bytes = frame.Bytes[min(int64(len(frame.Bytes)), c.Seen.Offset-at.Offset):]
			at = c.Seen
		}
		if len(frame.Bytes) == 0 {
			continue
		}
		if err := r.put(at, frame, ""); err != nil {
			return err
		}
		at = at.After(frame.Bytes)
		if at.Offset > c.Seen.Offset {
			c.Seen = at
		}
		if frame.Ending != transcript.Provisional {
			c.addMark(at)
		}
		if err := r.pause(len(frame.Bytes), at.Offset, &saved); err != nil {
			return err
		}
	}
	if c.Announced {
		return nil
	}
	// An empty file, a move, and a cut at a frame boundary have no bytes to show for it.
	ending := transcript.Whole
	if c.Seen != c.lastMark() {
		ending = transcript.Provisional
	}
	return r.put(c.Seen, transcript.Frame{Ending: ending}, "")
}

// pause does what is due between frames.
func (r *run) pause(frameBytes int, offset int64, saved *int64) error {
	if r.Progress != nil {
		if err := r.Progress(frameBytes); err != nil {
			return err
		}
	}
	if expired(r.Deadline) && offset < r.source.size {
		return os.ErrDeadlineExceeded
	}
	if offset-*saved < saveEveryBytes {
		return nil
	}
	*saved = offset
	r.state.Finished = false
	return r.save()
}

func (r *run) put(start transcript.Point, frame transcript.Frame, refiled string) error {
	s := r.source
	c := &r.state
	location := transcript.Location{
		Transcript: c.Transcript, Generation: c.Generation, Lineage: c.Lineage, Base: c.Base, Start: start, Ending: frame.Ending,
		Path: strings.ToValidUTF8(s.name(), "\ufffd"), Root: strings.ToValidUTF8(c.Root, "\ufffd"),
		CapturedMicros: c.CapturedMicros, Refiled: refiled,
	}
	if !s.file.Compressed {
		location.SizeBytes = s.size
	}
	clear(r.detail)
	location.Fill(r.detail)
	if s.isBackup() {
		transcript.BackupDetail{Main: s.main, Original: s.original, Mode: s.mode, Modified: time.Unix(0, s.stamp.Modified)}.Fill(r.detail)
	}
	if start.Offset == 0 && s.file.Role == transcript.MainFile { // the file itself may never name its folder
		if project := MarkedProject(s.Path); project != "" {
			r.detail["cwd"] = strings.ToValidUTF8(project, "\ufffd")
		}
	}
	isLocated := r.noteCheckout(start, frame)
	if frame.Time.IsZero() {
		r.detail[codec.DetailUntimed] = "1"
	}
	session := c.Label.Session
	if naming, found := transcript.NamingIn(s.Path, frame.Bytes); found { // so that a reader of that session meets its name
		session = naming.Session
	}
	e := &codec.Event{
		Time: cmp.Or(frame.Time, time.Now()), Scope: codec.ScopeTranscript, Name: string(s.file.Role), CorrelationID: session,
		Handle: c.Label.Agent, ActorKind: "agent", AlarmImmediate: r.Alarm, Detail: r.detail, Payload: frame.Bytes,
	}
	if start.Offset == 0 {
		c.Orphaned = r.Writer.Spool.HasMarks() && transcript.OpensMainFile(e) && r.hasForgotten(transcript.LineageIn(e).Parent)
	}
	isForgotten := c.Orphaned || r.hasForgotten(transcript.OwnerOf(e)) || r.mayBeForgotten(frame)
	if !isForgotten {
		if err := r.Writer.Put(e); err != nil {
			return fmt.Errorf("%w: %w", ErrSpool, err)
		}
	}
	c.Announced = true
	c.Located = isLocated
	if isForgotten { // the checkpoint goes on all the same, so that nothing takes the file for one that was missed
		r.result.Forgotten = session != ""
		return nil
	}
	r.result.Session = c.Label.Session
	r.result.Frames++
	r.result.Bytes += int64(len(frame.Bytes))
	return nil
}

// mayBeForgotten is true of half a line of a prompt history, once any session is forgotten. Only the whole line tells whose it is.
func (r *run) mayBeForgotten(frame transcript.Frame) bool {
	isHalfLine := frame.Ending == transcript.Provisional && len(frame.Bytes) > 0
	return isHalfLine && agent.IsPromptHistory(r.source.Path) && r.Writer.Spool.HasMarks()
}

// hasForgotten asks the spool once for all the frames of a file.
func (r *run) hasForgotten(session string) bool {
	if session != r.asked.session {
		r.asked.session = strings.Clone(session)
		r.asked.isForgotten = r.Writer.Spool.HasForgotten(session)
	}
	return r.asked.isForgotten
}

// save writes the checkpoint once the frames that it counts are in the spool.
func (r *run) save() error {
	if err := r.Writer.Flush(); err != nil {
		return fmt.Errorf("%w: %w", ErrSpool, err)
	}
	if ring := r.Writer.Ring; ring != nil {
		receipt, err := ring.Receipt()
		if err != nil {
			return err
		}
		r.state.Receipt = receipt
	}
	r.state.Missing = false
	err := r.file.save(r.state)
	if diskIsFull(err) {
		// With fewer marks it fits in the block that the file has, if it has one.
		short := r.state
		short.Marks = short.Marks[max(0, len(short.Marks)-recentMarks):]
		err = r.file.save(short)
	}
	return unlessDiskIsFull(err)
}
