package flusher

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/reel/reel/flush"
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
	log.Ring = nil // all that is wanted is in the archive
	return feed(ctx, sink, log, last)
}

// feed writes the log's frames up to last that are past the sink's position. It needs no cursor.
func feed(ctx context.Context, sink flush.Sink, log store.Log, last uint64) error {
	done, err := sink.Position(ctx)
	if done = max(done+1, log.First) - 1; err != nil || done >= last {
		return err
	}
	// After a power cut, the numbers of frames that were not synced are given out again.
	if log.Ring != nil {
		err = log.Ring.Sync()
	}
	for reader := log.Frames().NewReader(done + 1); done < last && err == nil; {
		var batch []flush.Frame
		if batch, err = readBatch(reader, last); len(batch) == 0 || err != nil {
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
		if frame.Seq >= last || sizeBytes >= backlogBatchBytes && !frame.More {
			return batch, nil
		}
	}
}
