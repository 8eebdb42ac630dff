package restore

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/reel/reel/flush/archive"
)

// wanted is a frame, and where it goes.
type wanted struct {
	piece
	plan   int
	offset int64
}

// inFileOrder lists the frames of the plans as they lie in their files.
func inFileOrder(plans []Plan) (frames []wanted) {
	for i, plan := range plans {
		var offset int64
		for _, p := range plan.pieces {
			frames = append(frames, wanted{piece: p, plan: i, offset: offset})
			offset += p.end.Offset - p.start.Offset
		}
	}
	return frames
}

func byArrival(a, b wanted) int { return cmp.Or(a.log-b.log, cmp.Compare(a.seq, b.seq)) }

// read passes visit the bytes of each frame, in the order given. Each run of frames
// that is in the order of the log costs one pass over the blocks that it spans.
func (c *Catalog) read(frames []wanted, visit func(wanted, []byte) error) error {
	for run := range runs(frames) {
		for e, err := range c.view.Logs[run[0].log].Events(archive.Filter{From: run[0].seq, Session: c.session}) {
			if _, lost := errors.AsType[*archive.LostError](err); err != nil && !lost {
				return err
			}
			if e.Seq < run[0].seq {
				continue
			}
			if e.Seq > run[0].seq || run[0].start.After(e.Payload) != run[0].end {
				break
			}
			if err := visit(run[0], e.Payload); err != nil {
				return err
			}
			if run = run[1:]; len(run) == 0 {
				break
			}
		}
		if len(run) > 0 {
			return fmt.Errorf(`frame %d changed while it was being restored; run "reel verify"`, run[0].seq)
		}
	}
	return nil
}

func runs(frames []wanted) iter.Seq[[]wanted] {
	return func(yield func([]wanted) bool) {
		for start, i := 0, 1; i <= len(frames); i++ {
			if i < len(frames) && frames[i].log == frames[i-1].log && frames[i].seq > frames[i-1].seq {
				continue
			}
			if !yield(slices.Clip(frames[start:i])) {
				return
			}
			start = i
		}
	}
}
