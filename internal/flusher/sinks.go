package flusher

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/loki"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/checkup"
	"github.com/reel/reel/internal/remote"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

// passive is a sink beside the archive. It holds no space in the ring, and its failure stops no other.
type passive struct {
	name string
	// off says how to turn the sink on, or is empty if the settings have done so.
	off string
	// open returns the sink for one log, which must know its position. It is closed if it is an io.Closer.
	open    func(context.Context, store.Log) (flush.Sink, error)
	options flush.Options
	// takesPulled is true if the sink also reads logs from other machines. A later
	// pull can fill such a log in before the sink's position.
	takesPulled bool
}

// siftBatchBytes is for the sinks that keep little of what they read, and gain nothing from a large batch.
const siftBatchBytes = 1 << 20

// checkLinger spaces out the checks of a faulty session that goes on growing.
const checkLinger = 20 * time.Second

func unless(on bool, advice string) string {
	if on {
		return ""
	}
	return advice
}

func (f *Flusher) passives() []passive {
	s := &f.Settings
	local := flush.Options{Linger: archiveLinger, Urgent: codec.Urgent}
	sifting := flush.Options{Linger: archiveLinger, Urgent: codec.Urgent, BatchBytes: siftBatchBytes}
	return []passive{
		{
			name: spool.UploadCursor, off: unless(s.Upload.URL != "", remote.ErrNone.Error()), open: f.openUpload,
			options: flush.Options{BatchBytes: upload.BatchBytes, Linger: s.Upload.Interval.Duration, Urgent: upload.Urgent, Backoff: 200 * time.Millisecond},
		},
		{name: spool.LakeCursor, off: unless(s.Lake.Enabled, ErrNoLake.Error()), open: f.openLake, options: local, takesPulled: true},
		{
			name: spool.EpitaphCursor, off: unless(s.Epitaph.Enabled, "epitaphs are off; set epitaph.enabled = true"), open: f.openEpitaph,
			options: sifting, takesPulled: true,
		},
		{name: spool.LokiCursor, off: unless(s.Loki.URL != "", "no Loki is set up; set loki.url"), open: f.openLoki, options: sifting},
		{name: spool.CheckCursor, open: f.openCheck, options: flush.Options{Linger: checkLinger, Urgent: codec.Urgent, BatchBytes: siftBatchBytes}},
	}
}

// Sinks names the sinks that there are.
func Sinks() []string {
	names := []string{spool.ArchiveCursor}
	for _, p := range new(Flusher).passives() {
		names = append(names, p.name)
	}
	return names
}

// CheckOnly fails if Only names a sink that the settings have off.
func (f *Flusher) CheckOnly() error {
	for _, p := range f.passives() {
		if p.off != "" && slices.Contains(f.Only, p.name) {
			return errors.New(p.off)
		}
	}
	return nil
}

// sinks returns those that are set up and asked for.
func (f *Flusher) sinks() []string {
	names := []string{spool.ArchiveCursor}
	for _, p := range f.passives() {
		if p.off == "" {
			names = append(names, p.name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return len(f.Only) > 0 && !slices.Contains(f.Only, name) })
}

func (f *Flusher) openUpload(ctx context.Context, log store.Log) (flush.Sink, error) {
	r, err := remote.Open(ctx, f.Store(), f.Settings.Upload)
	if err != nil {
		return nil, err
	}
	return r.Sink(log, f.Warn)
}

func (f *Flusher) openCheck(_ context.Context, log store.Log) (flush.Sink, error) {
	return f.Store().Positioned(spool.CheckCursor, log, checkup.Sink{Store: f.Store(), Spools: f.Spools()})
}

func (f *Flusher) openLoki(_ context.Context, log store.Log) (flush.Sink, error) {
	s := f.Settings.Loki
	target := fmt.Sprintf("loki-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", s.URL, s.Tenant)))
	sink, err := loki.NewSink(loki.Options{
		URL: s.URL, Tenant: s.Tenant, Username: s.Username, Password: s.Password, LineBytes: int(s.LineLimit.Bytes),
		Ledger: filepath.Join(f.Store().PushDir(), target), Source: epitaphSource(log),
	})
	if err != nil {
		return nil, err
	}
	return f.Store().Positioned(target, log, sink)
}
