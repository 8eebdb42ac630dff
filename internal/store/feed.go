package store

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/ring"
)

const feedBatchBytes = 8 << 20

// Feed writes the log's frames up to last that are past the sink's position. It needs no cursor.
func (l Log) Feed(ctx context.Context, sink flush.Sink, last uint64) error {
	done, err := sink.Position(ctx)
	done = max(done+1, l.First) - 1
	if err != nil || done >= last {
		return err
	}
	// After a power cut, the numbers of frames that were not synced are given out again.
	if l.Ring != nil {
		err = l.Ring.Sync()
	}
	if errors.Is(err, ring.ErrReadOnly) { // then no number is given out at all
		err = nil
	}
	for reader := l.Frames().NewReader(done + 1); done < last && err == nil; {
		var batch []flush.Frame
		batch, err = readBatch(reader, last)
		if len(batch) == 0 || err != nil {
			break
		}
		done, err = batch[len(batch)-1].Seq, errors.Join(sink.Write(ctx, batch), ctx.Err())
	}
	return err
}

func readBatch(reader *flush.Reader, last uint64) (batch []flush.Frame, err error) {
	const frameOverheadBytes = 64
	for sizeBytes := 0; ; {
		frame, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return batch, nil
		} else if err != nil {
			return nil, err
		}
		frame.Payload = bytes.Clone(frame.Payload)
		batch, sizeBytes = append(batch, frame), sizeBytes+len(frame.Payload)+frameOverheadBytes
		if frame.Seq >= last || sizeBytes >= feedBatchBytes && !frame.More {
			return batch, nil
		}
	}
}
