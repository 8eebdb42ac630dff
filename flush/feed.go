package flush

import (
	"context"
	"errors"

	"github.com/reel/reel/ring"
)

// Feed writes the log's frames up to last that are past the sink's position. Unlike a
// [Loop] it needs no cursor and no ring, so it serves old logs and read-only ones. It does not retry.
func Feed(ctx context.Context, log Log, sink Sink, last uint64) error {
	position, err := sink.Position(ctx)
	if err != nil {
		return err
	}
	l := &Loop{log: log, sink: sink, options: Options{BatchBytes: defaultBatchBytes}, reader: log.NewReader(position + 1), last: last}
	for l.reader.next <= last {
		if err := l.gather(ctx, neverLinger); err != nil || len(l.batch.frames) == 0 {
			return err
		}
		if err := errors.Join(l.write(ctx), ctx.Err()); err != nil {
			return err
		}
		l.batch.reset()
	}
	return nil
}

// syncThrough comes before a sink gets any frame, since after a power cut the numbers of
// unsynced frames are given out again. A ring that is replaced or read-only gives out no more.
func (l Log) syncThrough(seq uint64) error {
	if l.Ring == nil {
		return nil
	}
	if stats, err := l.Ring.Stats(); err == nil && stats.Synced >= seq {
		return nil
	}
	err := l.Ring.Sync()
	if errors.Is(err, ring.ErrReplaced) || errors.Is(err, ring.ErrReadOnly) {
		return nil
	}
	return err
}
