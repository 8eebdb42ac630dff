package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

// Depth is how much of the bucket is looked at.
type Depth int

const (
	// Sample lists the live logs and a few others, and reads a few objects of each.
	Sample Depth = iota
	// Metadata lists every log, and reads a few objects. Of another home's logs it reads all metadata.
	Metadata
	// Deep reads every body.
	Deep
)

const sampledLogs = 8

// Doctor runs the detectors for one home.
type Doctor struct {
	Home     config.Home
	Settings config.Settings
	Depth    Depth
	// Offline keeps the doctor from the bucket, which is known to be out of reach.
	Offline bool
	// Checked counts the objects listed, and Read the bodies compared with their digests.
	Checked, Read int

	remote *bucket.Remote
	// objects counts this home's uploads, among which one sample is drawn.
	objects  int
	earlier  []Finding
	findings []Finding
}

func (d *Doctor) store() store.Store { return store.Store(d.Home.Store()) }

func (d *Doctor) add(f Finding) { d.findings = append(d.findings, f) }

// Examine checks this home's transcripts and its logs in the bucket, and saves the findings for status.
func (d *Doctor) Examine(ctx context.Context, view *store.View) ([]Finding, error) {
	d.findings, d.earlier, d.Checked, d.Read = []Finding{}, Saved(d.store()), 0, 0
	d.findUncaptured(view.Spools[0].Spool)
	if d.Settings.Upload.URL != "" && d.Settings.CheckOutbound(config.UploadTable) == nil { // status reports a mistake
		if err := d.examineUploads(ctx, view); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			d.keepEarlier()
			d.add(Finding{Detector: Unchecked, Problem: err.Error(), Next: `run "reel doctor" once that is mended`})
		}
	}
	return d.findings, save(d.store(), d.findings)
}

// keepEarlier keeps what was found in the bucket before, when it cannot be looked at now.
func (d *Doctor) keepEarlier() {
	for _, f := range d.earlier {
		if f.Log != "" && !slices.ContainsFunc(d.findings, func(now Finding) bool { return now.Problem == f.Problem }) {
			d.add(f)
		}
	}
}

func (d *Doctor) examineUploads(ctx context.Context, view *store.View) error {
	chains := map[string]*chain{}
	d.objects = 0
	for _, log := range view.Logs {
		if log.Pulled {
			continue
		}
		receipts, err := bucket.StateOf(d.store(), d.Settings.Upload).Receipts(log)
		if err != nil {
			return err
		}
		d.objects += len(receipts)
		uploaded := log.First - 1
		for _, r := range receipts {
			if chains[r.Log] == nil {
				chains[r.Log] = &chain{log: r.Log, source: log, receipts: map[uint64]upload.Receipt{}}
			}
			chains[r.Log].receipts[r.First] = r
			uploaded = r.Last
		}
		if err := d.findUnsent(log, uploaded); err != nil {
			return err
		}
	}
	if d.Offline {
		d.keepEarlier()
		return nil
	}
	var err error
	d.remote, err = bucket.Open(ctx, d.Home, d.Settings)
	if err != nil {
		return err
	}
	for _, log := range slices.Sorted(maps.Keys(chains)) {
		suspect := slices.ContainsFunc(d.earlier, func(f Finding) bool { return f.Log == log })
		if d.Depth == Sample && chains[log].source.Ring == nil && !suspect && rand.N(len(chains)) >= sampledLogs {
			continue
		}
		if err := d.audit(ctx, chains[log]); err != nil {
			return err
		}
	}
	return errors.Join(d.findLifted(ctx, view), d.findUnsentHistory(ctx, view))
}

// findUnsent looks for sessions that ended after the last frame uploaded.
func (d *Doctor) findUnsent(log store.Log, uploaded uint64) error {
	var first codec.Event
	sessions := map[string]bool{}
	for e, err := range archive.SkipLost(log.Events(archive.Filter{From: uploaded + 1})) {
		if err != nil {
			return err
		}
		if _, ends := upload.Boundary(&e); ends && time.Since(e.Time) > d.Settings.Doctor.Grace.Duration {
			if len(sessions) == 0 {
				first = e
			}
			sessions[fmt.Sprintf("%q", e.CorrelationID)] = true
		}
	}
	if len(sessions) > 0 {
		problem := fmt.Sprintf("session %q ended at %s and is not in the bucket", first.CorrelationID, term.Time(first.Time))
		if len(sessions) > 1 {
			problem += ", nor " + term.Count(len(sessions)-1, "later session")
		}
		d.add(Finding{Detector: Absence, Problem: problem, Next: fixAdvice})
	}
	return nil
}

// Resend uploads what the findings show to be missing or damaged, and returns how many objects and whole logs that was.
func (d *Doctor) Resend(ctx context.Context, findings []Finding, warn func(error)) (objects, logs int) {
	for _, f := range findings {
		for _, receipt := range f.resend {
			sink, err := d.remote.Sink(f.source)
			if err == nil {
				err = sink.Resend(ctx, receipt)
			}
			if err != nil {
				warn(err)
				continue
			}
			objects++
		}
		for _, log := range f.pulled {
			if err := d.remote.SendPulled(ctx, log); err != nil {
				warn(err)
				continue
			}
			logs++
		}
	}
	return objects, logs
}
