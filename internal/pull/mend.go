package pull

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/remote"
	"github.com/reel/reel/internal/store"
)

// mendBytes bounds the frames that wait in memory for their segment to be replaced.
const mendBytes = 32 << 20

// source is an object that may have better copies of a log's frames.
type source struct {
	upload.Object
	// trusted is nil for a pulled log, all of which is the bucket's word.
	trusted func(upload.Metadata) bool
}

// mend fetches again the objects that have frames which the logs have lost, or hold only a stand-in for.
func (p *Pull) mend(ctx context.Context, view *store.View, jobs []job) error {
	for _, log := range view.Logs {
		lost, err := lostFrames(log)
		if err != nil {
			return err
		}
		var sources []source
		if log.Pulled {
			sources, err = p.pulledSources(ctx, log, lost, jobs)
		} else {
			sources, err = p.ownSources(log, lost, jobs)
		}
		if err == nil {
			err = p.mendLog(ctx, log, sources)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lostFrames includes those whose loss was accepted, since a copy is still better.
func lostFrames(log store.Log) ([]archive.Range, error) {
	accepted, err := log.Accepted()
	if err != nil {
		return nil, err
	}
	lost := slices.Clone(accepted)
	losses, err := log.Losses()
	for _, loss := range losses {
		lost = append(lost, loss.Range)
	}
	return lost, err
}

// ownSources goes by the ledger. Whoever can write to the bucket can make an object, and must not write into this home's own log.
func (p *Pull) ownSources(log store.Log, lost []archive.Range, jobs []job) ([]source, error) {
	if len(lost) == 0 {
		return nil, nil
	}
	receipts, err := p.Remote.Receipts(log)
	if err != nil {
		return nil, err
	}
	var sources []source
	for _, r := range receipts {
		j := slices.IndexFunc(jobs, func(j job) bool { return j.remoteID == r.Log })
		if j < 0 || !slices.ContainsFunc(lost, archive.Range{First: r.First, Last: r.Last}.Overlaps) {
			continue
		}
		if i := slices.IndexFunc(jobs[j].listed, func(o upload.Object) bool { return o.First == r.First }); i >= 0 {
			sources = append(sources, source{Object: jobs[j].listed[i], trusted: r.Vouches})
		}
	}
	return sources, nil
}

// pulledSources also looks at each object that has been sent again, which may withhold less than before.
func (p *Pull) pulledSources(ctx context.Context, log store.Log, lost []archive.Range, jobs []job) ([]source, error) {
	j := slices.IndexFunc(jobs, func(j job) bool { return j.localID == log.ID })
	if j < 0 {
		return nil, nil
	}
	last, err := log.Released()
	if err != nil {
		return nil, err
	}
	var sources []source
	listed := jobs[j].listed
	for i, o := range listed {
		span := archive.Range{First: o.First, Last: last}
		if i+1 < len(listed) {
			span.Last = min(last, listed[i+1].First-1)
		}
		if span.First < log.First || span.First > span.Last || o.Copy == 0 && !slices.ContainsFunc(lost, span.Overlaps) {
			continue
		}
		better, err := p.mayBeBetter(ctx, log, o, span)
		if err != nil {
			return nil, err
		}
		if better {
			sources = append(sources, source{Object: o})
		}
	}
	return sources, nil
}

// mayBeBetter asks the bucket only if some frame here is not the original.
func (p *Pull) mayBeBetter(ctx context.Context, log store.Log, o upload.Object, span archive.Range) (bool, error) {
	reader := log.Frames().NewReader(span.First)
	for range span.Count() {
		frame, err := reader.Next()
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		if err == nil && frame.IsOriginal() {
			continue
		}
		m, err := p.Remote.Stat(ctx, o)
		if err != nil {
			return true, nil // the fetch says what is wrong
		}
		same, err := upload.HoldsBody(log.Frames(), o, m)
		return !same, err
	}
	return false, nil
}

func (p *Pull) mendLog(ctx context.Context, log store.Log, sources []source) error {
	var copies []flush.Frame
	sizeBytes := 0
	keep := func() error {
		mended, err := log.Mend(ctx, copies)
		for _, run := range mended {
			p.Mended += int(run.Count())
		}
		copies = nil
		sizeBytes = 0
		return err
	}
	open := func(ctx context.Context, s source) fetched { return p.open(ctx, s.Object, s.trusted) }
	for _, f := range remote.Each(ctx, sources, parallelFetches, open) {
		if f.failed != nil {
			return errors.Join(f.failed, keep())
		}
		if f.bad != nil {
			p.Warn(fmt.Errorf("cannot mend log %s: %w", log.ID, f.bad))
		}
		for _, frame := range f.frames {
			// In this home's own log, a frame that was withheld from the bucket is still lost.
			if e := frame.Event(); log.Pulled || !flush.Withheld.Is(&e) {
				copies = append(copies, frame)
				sizeBytes += len(frame.Payload)
			}
		}
		if sizeBytes < mendBytes {
			continue
		}
		if err := keep(); err != nil {
			return err
		}
	}
	return keep()
}
