package flusher

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/lake"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
)

// LakeView is the lake for a command that only reads. That is the store's own lake,
// or a scratch copy of it where the home cannot be written.
type LakeView struct {
	flusher *Flusher
	// scratch is nil while the store's own lake serves.
	scratch *lake.Scratch
}

// ViewLake returns the lake as it is. The caller must close the view.
func (f *Flusher) ViewLake(ctx context.Context) (*LakeView, error) {
	v := &LakeView{flusher: f}
	if !v.Lake().ReadOnly() {
		return v, nil
	}
	if err := v.moveToScratch(ctx); err != nil {
		return nil, err
	}
	return v, nil
}

// Lake returns the lake to read. CatchUp can change which one that is.
func (v *LakeView) Lake() lake.Lake {
	if v.scratch != nil {
		return v.scratch.Lake
	}
	return v.flusher.Store().Lake()
}

// Close removes the scratch lake, if there is one.
func (v *LakeView) Close() error {
	if v.scratch == nil {
		return nil
	}
	return v.scratch.Close()
}

func (v *LakeView) moveToScratch(ctx context.Context) (err error) {
	v.scratch, err = v.flusher.Store().Lake().NewScratch(ctx)
	return err
}

// CatchUp returns when the view's lake has all that is recorded.
func (v *LakeView) CatchUp(ctx context.Context) error {
	if v.scratch == nil {
		err := v.flusher.CatchUpLake(ctx)
		if !writeForbidden(err) { // a spool can be read-only though the lake is not
			return err
		}
		if err := v.moveToScratch(ctx); err != nil {
			return err
		}
	}
	if err := resetIfUnreadable(ctx, v.scratch.Lake); err != nil {
		return err
	}
	return v.flusher.withView(func(view *store.View) error {
		feeder := scratchFeeder{store: v.flusher.Store(), view: view, lake: v.scratch.Lake, fed: map[string]uint64{}}
		return feeder.feedAll(ctx)
	})
}

func writeForbidden(err error) bool {
	return errors.Is(err, ring.ErrReadOnly) || errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)
}

// resetIfUnreadable stands in for "reel lake rebuild", which cannot run on a backup.
// One that was copied file by file can have a catalog without its data files.
func resetIfUnreadable(ctx context.Context, scratch lake.Lake) error {
	reading, err := scratch.Read(ctx, lake.Latest)
	if errors.Is(err, lake.ErrUnreadable) {
		return scratch.Reset(ctx)
	}
	if err != nil {
		return err
	}
	return reading.Close()
}

// scratchFeeder gives a scratch lake what a flusher would give the store's, and writes
// nothing else. The lake ends with the command, so it may hold frames that are not
// synced, logs whose id is not settled, and numbers that no ring has given out.
type scratchFeeder struct {
	store store.Store
	view  *store.View
	lake  lake.Lake
	// fed is the last frame that the lake has of each log.
	fed map[string]uint64
}

func (s *scratchFeeder) feedAll(ctx context.Context) error {
	// Listing comes first, so that a file which a flusher takes meanwhile is not overlooked.
	waiting := make([][]string, len(s.view.Spools))
	problems := []error{s.view.Unreadable()}
	for i, sp := range s.view.Spools {
		if sp.Foreign == nil && sp.Err == nil {
			ids, err := sp.Overflows()
			waiting[i] = ids
			problems = append(problems, err)
		}
	}
	for _, log := range s.view.Logs {
		if !s.isForeign(log) {
			problems = append(problems, s.feedLog(ctx, log))
		}
	}
	for i, sp := range s.view.Spools {
		if len(waiting[i]) > 0 {
			problems = append(problems, s.feedOverflow(ctx, sp, waiting[i]))
		}
	}
	return errors.Join(problems...)
}

// isForeign reports whether the log belongs to another store alone.
func (s *scratchFeeder) isForeign(log store.Log) bool {
	drainsElsewhere := func(sp store.OpenSpool) bool { return sp.Log == log.ID && sp.Foreign != nil }
	return slices.ContainsFunc(s.view.Spools, drainsElsewhere) && !s.store.Has(log.ID)
}

func (s *scratchFeeder) feedLog(ctx context.Context, log store.Log) error {
	last, err := log.Last()
	if err != nil {
		return err
	}
	s.fed[log.ID] = last
	sink, err := s.store.LakeSink(log)
	if err != nil {
		return err
	}
	sink.Lake = s.lake
	done, err := sink.Position(ctx)
	if err != nil {
		return err
	}
	reader := log.Frames().NewReader(done + 1)
	for done < last {
		batch, err := readBatch(reader, last)
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := sink.Write(ctx, batch); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		done = batch[len(batch)-1].Seq
	}
	return nil
}

// feedOverflow adds the frames of a spool's overflow files after those of its log.
func (s *scratchFeeder) feedOverflow(ctx context.Context, sp store.OpenSpool, ids []string) error {
	logged, err := s.loggedFrames(ids)
	if err != nil {
		return err
	}
	logID := sp.Log
	if sp.Ring == nil { // the spool has no log yet, and a file's id has the same form
		logID = ids[0]
	}
	w := overflowWriter{sink: lake.Sink{Lake: s.lake, Log: logID}, last: s.fed[logID]}
	var problems []error
	for _, id := range ids {
		err := sp.ReadOverflow(id, func(n int, frame []byte) error {
			if n < logged[id] {
				return nil
			}
			return w.add(ctx, store.Origin{ID: id, N: n}, frame)
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		problems = append(problems, err)
	}
	problems = append(problems, w.flush(ctx))
	return errors.Join(problems...)
}

// loggedFrames returns, for each overflow file, how many of its frames the lake has from the logs.
// A flusher deletes a file only after it has appended them, so a backup can have both.
func (s *scratchFeeder) loggedFrames(ids []string) (map[string]int, error) {
	logged := map[string]int{}
	for _, log := range s.view.Logs {
		summary, err := log.Summary()
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			if slices.Contains(summary.Overflows, id) {
				logged[id] = max(logged[id], s.loggedIn(log, id))
			}
		}
	}
	return logged, nil
}

// loggedIn does not count what damage has cost, so the overflow file makes up for it.
func (s *scratchFeeder) loggedIn(log store.Log, id string) (count int) {
	for event, err := range log.Events(archive.Filter{Overflow: id}) {
		origin, ok := store.ParseOrigin(event.Detail[codec.DetailOverflow])
		if err == nil && ok && event.Seq <= s.fed[log.ID] {
			count = max(count, origin.N+1)
		}
	}
	return count
}

// overflowWriter numbers overflow frames, and writes them to a lake in batches.
type overflowWriter struct {
	sink       lake.Sink
	last       uint64
	encoder    codec.Encoder
	batch      []flush.Frame
	batchBytes int
}

func (w *overflowWriter) add(ctx context.Context, origin store.Origin, frame []byte) error {
	event := flush.Frame{Payload: frame}.Event()
	if event.Detail == nil {
		event.Detail = map[string]string{}
	}
	event.Detail[codec.DetailOverflow] = origin.String()
	payload, err := w.encoder.Encode(&event)
	if err != nil {
		return fmt.Errorf("overflow frame %s: %w", origin, err)
	}
	w.last++
	w.batch = append(w.batch, flush.Frame{Seq: w.last, Payload: bytes.Clone(payload)})
	w.batchBytes += len(payload)
	if w.batchBytes < backlogBatchBytes {
		return nil
	}
	return w.flush(ctx)
}

func (w *overflowWriter) flush(ctx context.Context) error {
	err := w.sink.Write(ctx, w.batch)
	w.batch = nil
	w.batchBytes = 0
	return err
}
