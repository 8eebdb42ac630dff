package daemon

import (
	"context"
	"fmt"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/store"
)

// withPosition gives a position to a sink that keeps none, and that comes to no harm
// when frames come again. A cursor would not do, since it goes with its ring.
func (f *Flusher) withPosition(name string, log store.Log, inner flush.Sink) (flush.Sink, error) {
	// A pull or a mend can fill in frames that the sink has passed. The basis then changes, which voids the position.
	basis := f.Store().Revision(log.ID)
	if log.Pulled {
		contents, err := log.Archive.Contents()
		if err != nil {
			return nil, err
		}
		basis += fmt.Sprint(log.First, contents.Missing)
	}
	return positionedSink{Sink: inner, position: log.SeqFile(name, basis)}, nil
}

type positionedSink struct {
	flush.Sink
	position store.SeqFile
}

func (s positionedSink) Position(context.Context) (uint64, error) { return s.position.Read() }

func (s positionedSink) Write(ctx context.Context, frames []flush.Frame) error {
	if err := s.Sink.Write(ctx, frames); err != nil || len(frames) == 0 {
		return err
	}
	return s.position.Write(frames[len(frames)-1].Seq)
}
