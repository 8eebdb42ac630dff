package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"filippo.io/age"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/readahead"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/store"
)

var errNotOurs = errors.New("is not what this home uploaded")

// fetched is an object's content. Bad is what is wrong with the object, and failed with all else.
type fetched struct {
	upload.Metadata
	frames      []flush.Frame
	origin      string
	bad, failed error
}

// open prefers the newest copy. It falls back on the older ones, also for each frame that the newest has only a stand-in for.
// Trusted, if set, says which copies may be used.
func (p *Pull) open(ctx context.Context, o upload.Object, trusted func(fetched) bool) fetched {
	var best fetched
	var bad error
	for ; o.Copy >= 0 && !best.whole(); o.Copy-- {
		f := p.openCopy(ctx, o)
		switch {
		case f.failed != nil:
			return f
		case f.bad != nil:
			bad = cmp.Or(bad, f.bad)
		case trusted != nil && !trusted(f):
			bad = cmp.Or(bad, fmt.Errorf("%s %w", p.Remote.URL(o.Name()), errNotOurs))
		case best.frames == nil:
			best = f
		default:
			best.improve(f.frames)
		}
	}
	if best.frames == nil {
		return fetched{bad: bad}
	}
	return best
}

func (p *Pull) openCopy(ctx context.Context, o upload.Object) (f fetched) {
	var body []byte
	var err error
	f.Metadata, body, err = p.Remote.Fetch(ctx, o)
	if err != nil && !unusable(err) {
		return fetched{failed: err}
	}
	if err == nil {
		f.frames, f.origin, err = upload.Decrypt(o, f.Metadata, body, p.Identities)
	}
	f.bad = err
	return f
}

func (f *fetched) whole() bool {
	return f.frames != nil && !slices.ContainsFunc(f.frames, func(frame flush.Frame) bool { return !frame.IsOriginal() })
}

func (f *fetched) improve(others []flush.Frame) {
	for i := range min(len(f.frames), len(others)) {
		if others[i].Improves(f.frames[i]) {
			f.frames[i] = others[i]
		}
	}
}

// copier writes one log's frames, in batches, since most objects are small.
type copier struct {
	*Pull
	claim     *store.Claim
	batch     []flush.Frame
	sizeBytes int
}

func (p *Pull) fetch(ctx context.Context, j job) (err error) {
	c := copier{Pull: p}
	defer func() {
		if c.claim != nil {
			// What was fetched before a failure is kept.
			err = errors.Join(err, c.flush(context.WithoutCancel(ctx)), c.claim.Close())
		}
		if err == nil {
			err = p.reportGaps(j)
		}
	}()
	locked := 0
	open := func(ctx context.Context, o upload.Object) fetched { return p.open(ctx, o, nil) }
	for o, f := range readahead.Each(ctx, j.objects, parallelFetches, open) {
		p.doneBytes += o.SizeBytes
		p.Progress(p.doneBytes, p.totalBytes)
		_, wrongKey := errors.AsType[*age.NoIdentityMatchError](f.bad)
		switch {
		case f.failed != nil:
			return f.failed
		case wrongKey:
			locked++
		case errors.Is(f.bad, upload.ErrVersion):
			p.Warn(f.bad)
		case f.bad != nil:
			p.Warn(fmt.Errorf(`%w; run "reel doctor --deep --fix" on the machine that recorded it, and pull again`, f.bad))
		default:
			if err := c.add(ctx, j, o, f); err != nil {
				return err
			}
		}
	}
	if locked > 0 {
		p.Warn(fmt.Errorf("%s: %d of its objects are not encrypted to this identity", p.Remote.URL(j.remoteID), locked))
	}
	return nil
}

func (c *copier) add(ctx context.Context, j job, o upload.Object, f fetched) (err error) {
	if c.claim == nil {
		record := store.LogInfo{ID: j.localID, Spool: f.origin, First: f.LogFirst, ForkedFrom: f.ForkedFrom, Created: o.Uploaded.UTC()}
		if j.localID != j.remoteID {
			record.First = min(o.First, cmp.Or(j.theirs, 1))
			record.ForkedFrom = j.remoteID
		}
		c.claim, err = c.Store.ClaimPulled(record)
		if err != nil {
			return err
		}
		c.firsts[record.ID] = record.First
	}
	if n := len(c.batch); n > 0 && (c.batch[n-1].Seq+1 != o.First || c.sizeBytes >= upload.BatchBytes) {
		err = c.flush(ctx)
	}
	c.batch = append(c.batch, f.frames...)
	for _, frame := range f.frames {
		c.sizeBytes += len(frame.Payload)
		c.countSession(frame.Event().CorrelationID)
	}
	c.Objects++
	return err
}

func (p *Pull) countSession(id string) {
	if id != "" && !p.sessions[id] {
		p.sessions[strings.Clone(id)] = true
		p.Sessions++
	}
}

func (c *copier) flush(ctx context.Context) error {
	a := c.claim.Archive
	a.First = 0 // an earlier pull may have begun later in the log
	stored, err := a.Fill(ctx, c.batch)
	c.batch = nil
	c.sizeBytes = 0
	c.Frames += stored
	if err != nil {
		return err
	}
	end, err := c.claim.Released()
	c.claim.NoteEnd(end)
	return err
}

// reportGaps says what a pull of everything still lacks.
func (p *Pull) reportGaps(j job) error {
	held, err := p.Store.Archive(store.LogInfo{ID: j.localID}).Held()
	next := p.firsts[j.localID]
	for _, r := range held {
		if r.First > next && p.Since.IsZero() && j.localID == j.remoteID {
			p.Warn(fmt.Errorf(`%s: frames %d to %d could not be pulled; "reel doctor --bucket --deep" says why`, p.Remote.URL(j.remoteID), next, r.First-1))
		}
		next = r.Last + 1
	}
	return err
}
