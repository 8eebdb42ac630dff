package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/reel/reel/flush/readahead"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/store"
)

const (
	// sampledBodies is about how many are read of this home's uploads, or of each log in a whole bucket.
	sampledBodies = 3
	parallelReads = 8

	remoteAdvice = `run "reel doctor --deep --fix" on the machine that recorded it`
)

// chain is one log in the bucket.
type chain struct {
	log string
	// receipts, by first frame, are this home's uploads to it, which came from source.
	receipts map[uint64]upload.Receipt
	source   store.Log

	// What the audit learns from the metadata:
	forkedFrom  string
	first, last uint64
	uploaded    time.Time
	open        map[string]bool // false for a session that has ended
}

type inspection struct {
	upload.Metadata
	err  error
	read bool
}

func (d *Doctor) audit(ctx context.Context, c *chain) error {
	objects, strays, err := d.remote.List(ctx, c.log)
	if err != nil {
		return err
	}
	for _, name := range strays {
		d.add(Finding{Detector: Orphan, Log: c.log, Problem: d.remote.URL(name) + " is not named as Reel's objects are", Next: "move it out of the log's folder"})
	}
	unlisted := maps.Clone(c.receipts)
	c.open = map[string]bool{}
	var next uint64 // the frame that should come next, or 0 if that is not known
	started := false
	for o, got := range readahead.Each(ctx, objects, parallelReads, d.inspector(c, len(objects))) {
		delete(unlisted, o.First)
		d.Checked++
		if got.read {
			d.Read++
		}
		if err := d.judge(c, o, got.err); err != nil {
			return err
		}
		if !started {
			next = got.LogFirst
			started = true
		}
		if next > 0 && next != o.First {
			d.addBreak(c, next, o)
		}
		next = 0
		if got.Last > 0 {
			next = got.Last + 1
			c.forkedFrom = got.ForkedFrom
			c.first = got.LogFirst
			c.last = got.Last
		}
		c.note(o, got.Metadata)
	}
	for _, first := range slices.Sorted(maps.Keys(unlisted)) {
		r := unlisted[first]
		d.add(Finding{
			Detector: Orphan, Log: c.log, Object: r.Name(), Next: fixAdvice, resend: []upload.Receipt{r}, source: c.source,
			Problem: fmt.Sprintf("%s, with frames %d to %d, was uploaded and is gone", d.remote.URL(r.Name()), r.First, r.Last),
		})
	}
	return nil
}

// inspector returns the function that reads as much of an object as the depth asks for.
func (d *Doctor) inspector(c *chain, objects int) func(context.Context, upload.Object) inspection {
	suspects := map[string]bool{}
	for _, f := range d.earlier {
		suspects[f.Object] = true
	}
	return func(ctx context.Context, o upload.Object) (got inspection) {
		r, ours := c.receipts[o.First]
		asSent := ours && r.Copy == o.Copy && r.SizeBytes == o.SizeBytes
		resized := ours && r.Copy == o.Copy && !asSent && r.SizeBytes > 0
		got.read = d.Depth == Deep || resized || suspects[o.Name()] || rand.N(max(objects, d.objects)) < sampledBodies
		switch {
		case got.read:
			got.Metadata, _, got.err = d.remote.Fetch(ctx, o)
		case asSent: // the listing has shown that it is there, at its size
			got.Metadata = r.Metadata
		default:
			got.Metadata, got.err = d.remote.Stat(ctx, o)
		}
		if got.err == nil && ours && (got.Last != r.Last || got.FramesSHA256 != r.FramesSHA256) {
			got.err = fmt.Errorf("%s: %w: it holds other frames than were uploaded", d.remote.URL(o.Name()), upload.ErrMismatch)
		}
		if got.err != nil && ours {
			got.Metadata = r.Metadata
		}
		return got
	}
}

// judge turns what is wrong with an object into a finding, and returns any other error.
func (d *Doctor) judge(c *chain, o upload.Object, err error) error {
	f := Finding{Detector: Mismatch, Log: c.log, Object: o.Name(), Next: remoteAdvice}
	switch {
	case errors.Is(err, upload.ErrMetadata), errors.Is(err, fs.ErrNotExist):
		f.Detector = Orphan
	case errors.Is(err, upload.ErrVersion):
		d.add(Finding{Detector: Unchecked, Log: c.log, Object: o.Name(), Problem: err.Error(), Next: "audit it with a later release"})
		return nil
	case !errors.Is(err, upload.ErrMismatch):
		return err
	}
	if r, ours := c.receipts[o.First]; ours {
		r.Copy = o.Copy + 1
		f.Next = fixAdvice
		f.resend = []upload.Receipt{r}
		f.source = c.source
	} else if c.receipts != nil {
		f.Next = "this home did not upload it; " + remoteAdvice + ", or move it away"
	}
	f.Problem = err.Error()
	d.add(f)
	return nil
}

func (d *Doctor) addBreak(c *chain, next uint64, o upload.Object) {
	f := Finding{Detector: Absence, Log: c.log, Next: remoteAdvice}
	if _, ours := c.receipts[next]; ours {
		f.Next = fixAdvice
	}
	f.Problem = fmt.Sprintf("%s has a gap: frames %d to %d are missing", d.remote.URL(c.log), next, o.First-1)
	if next > o.First {
		f.Detector = Mismatch
		f.Next = "the store let one upload overwrite another; pull takes each frame once"
		f.Problem = fmt.Sprintf("%s overlaps the object before it", d.remote.URL(o.Name()))
	}
	d.add(f)
}

func (c *chain) note(o upload.Object, m upload.Metadata) {
	if o.Uploaded.After(c.uploaded) && o.Copy == 0 {
		c.uploaded = o.Uploaded
	}
	for _, session := range m.Began {
		c.open[session] = true
	}
	for _, session := range m.Ended {
		c.open[session] = false
	}
}
