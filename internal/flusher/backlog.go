package flusher

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

const (
	// backlogSuffix follows a sink's name in reports about logs that no flusher serves.
	backlogSuffix     = "-backlog"
	backlogBatchBytes = 8 << 20
)

// flushBacklog gives the passive sinks what is archived of the logs that no flusher
// serves: those of rings that were replaced, of sandboxes that are gone, and from the bucket.
func (f *Flusher) flushBacklog(ctx context.Context, sinks []string) error {
	view, err := f.Store().View(f.Spools()...)
	if err != nil {
		return err
	}
	defer view.Close()
	logs := slices.DeleteFunc(slices.Clone(view.Logs), func(log store.Log) bool { return log.Ring != nil && view.SpoolOf(log).FlusherRunning() })
	var errs []error
	for _, p := range slices.Backward(f.passives()) { // the upload, which may hang on the network, comes last
		if !slices.Contains(sinks, p.name) {
			continue
		}
		var err error
		for i := 0; i < len(logs) && err == nil; i++ {
			if p.takesPulled || !logs[i].Pulled {
				err = p.catchUp(ctx, logs[i])
			}
		}
		if errs = append(errs, err); ctx.Err() == nil {
			spool.Spool(f.Home.Spool()).Report(p.name+backlogSuffix, err)
		}
	}
	return errors.Join(errs...)
}

func (p passive) catchUp(ctx context.Context, log store.Log) (err error) {
	last, err := log.Archive.Last()
	if err != nil {
		return err
	}
	sink, err := p.open(ctx, log)
	if err != nil {
		return err
	}
	if closer, ok := sink.(io.Closer); ok {
		defer func() { err = errors.Join(err, closer.Close()) }()
	}
	if uploader, ok := sink.(*upload.Sink); ok {
		return uploader.CatchUp(ctx, last)
	}
	return feed(ctx, sink, log.Archive.NewReader(), log.First, last)
}

// feed writes the frames from first to last that are past the sink's position.
func feed(ctx context.Context, sink flush.Sink, cold flush.Cold, first, last uint64) error {
	done, err := sink.Position(ctx)
	for next := max(done+1, first); next <= last && err == nil; {
		var batch []flush.Frame
		if batch, err = readBatch(cold, next); len(batch) == 0 || err != nil {
			break
		}
		next, err = next+uint64(len(batch)), errors.Join(sink.Write(ctx, batch), ctx.Err())
	}
	return err
}

func readBatch(cold flush.Cold, seq uint64) (batch []flush.Frame, err error) {
	const frameOverheadBytes = 64
	for sizeBytes := 0; sizeBytes < backlogBatchBytes; {
		frames, err := cold.Read(seq + uint64(len(batch)))
		if len(frames) == 0 || err != nil {
			return batch, err
		}
		for _, frame := range frames {
			batch, sizeBytes = append(batch, frame), sizeBytes+len(frame.Payload)+frameOverheadBytes
		}
	}
	return batch, nil
}
