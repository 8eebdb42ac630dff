package daemon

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
	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/index"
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
	// leaves is true if the sink is on another machine. Any number of processes may then feed it one log at once.
	leaves bool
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

// outboundOff also keeps a sink off while its settings have a mistake, or those of what to record do.
func (f *Flusher) outboundOff(table, url, advice string) string {
	if err := bucket.CheckGate(f.Settings, table); err != nil {
		return err.Error()
	}
	return unless(url != "", advice)
}

// held joins the mistakes that keep a sink off which is set up and asked for.
func (f *Flusher) held() error {
	var errs []error
	for table, url := range map[string]string{config.UploadTable: f.Settings.Upload.URL, config.LokiTable: f.Settings.Loki.URL} {
		if url != "" && len(f.Only) == 0 {
			errs = append(errs, bucket.CheckGate(f.Settings, table))
		}
	}
	return errors.Join(errs...)
}

func (f *Flusher) passives() []passive {
	s := &f.Settings
	local := flush.Options{Linger: archiveLinger, Urgent: codec.Urgent}
	sifting := flush.Options{Linger: archiveLinger, Urgent: codec.Urgent, BatchBytes: siftBatchBytes}
	return []passive{
		{
			name: spool.UploadCursor, off: f.outboundOff(config.UploadTable, s.Upload.URL, bucket.ErrNone.Error()), open: f.openUpload, leaves: true,
			options: flush.Options{BatchBytes: upload.BatchBytes, Linger: s.Upload.Interval.Duration, Urgent: upload.Urgent, Backoff: 200 * time.Millisecond},
		},
		{name: spool.LakeCursor, off: unless(s.Lake.Enabled, ErrNoLake.Error()), open: f.openLake, options: local, takesPulled: true},
		{
			name: spool.EpitaphCursor, off: unless(s.Epitaph.Enabled, "epitaphs are off; set epitaph.enabled = true"), open: f.openEpitaph,
			options: sifting, takesPulled: true,
		},
		{name: spool.LokiCursor, off: f.outboundOff(config.LokiTable, s.Loki.URL, "no Loki is set up; set loki.url"), open: f.openLoki, options: sifting, leaves: true},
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
	r, err := bucket.Open(ctx, f.Home, f.Settings)
	if err != nil {
		return nil, err
	}
	if len(f.Settings.Upload.Recipients) == 0 {
		_, err := upload.ParseRecipients(nil)
		return refusingSink{err}, nil
	}
	return r.Sink(log)
}

// refusingSink fails only once there is something to send, since a home that only pulls needs no recipients.
type refusingSink struct{ err error }

func (refusingSink) Position(context.Context) (uint64, error)     { return 0, nil }
func (s refusingSink) Write(context.Context, []flush.Frame) error { return s.err }

func (f *Flusher) openCheck(_ context.Context, log store.Log) (flush.Sink, error) {
	return f.Store().Positioned(spool.CheckCursor, log, index.CheckSink{Store: f.Store(), Spools: f.Spools()})
}

func (f *Flusher) openLoki(_ context.Context, log store.Log) (flush.Sink, error) {
	s := f.Settings.Loki
	target := fmt.Sprintf("loki-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", s.URL, s.Tenant)))
	gate, err := bucket.OpenGate(f.Home, f.Settings, config.LokiTable, log)
	if err != nil {
		return nil, err
	}
	sink, err := loki.NewSink(loki.Options{
		URL: s.URL, Tenant: s.Tenant, Username: s.Username, Password: s.Password, LineBytes: int(s.LineLimit.Bytes),
		Ledger: filepath.Join(f.Store().PushDir(), target), Source: epitaphSource(log), Withhold: gate.Withhold, Confirm: gate.Confirm,
	})
	if err != nil {
		return nil, err
	}
	return f.Store().Positioned(target, log, sink)
}
