package daemon

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/store"
)

// secondarySinks is the table of the sinks beside the archive. Old logs reach them
// in this order, so those that may hang on the network come last.
func (f *Flusher) secondarySinks() []sink {
	return []sink{
		f.checkSink(),
		f.epitaphSink(),
		f.lakeSink(),
		f.lokiSink(),
		f.uploadSink(),
	}
}

// sink describes a secondary sink under one reading of the settings. Only name and open are required.
type sink struct {
	// name is that of its cursor, and the word for it in "reel flush --only" and "reel status".
	name string
	// open returns the sink for one log, which must know its position; see [Flusher.withPosition].
	// It is closed if it is an io.Closer.
	open    func(context.Context, store.Log) (flush.Sink, error)
	options flush.Options

	// disabled is nil if the settings turn the sink on, and otherwise says how to.
	disabled error
	// misconfigured is a mistake in the settings that keeps the sink off.
	misconfigured error

	// takesPulled is true if the sink also reads logs from other machines. A later
	// pull can fill such a log in before the sink's position.
	takesPulled bool
	// isSlowest marks the sink that a command waits for longest. It then gets whole batches, which are read ahead.
	isSlowest bool
	// remote is true if the sink is on another machine. Any number of processes may then feed it one log at once.
	remote bool
	// slowestWrite is how long one write may take, if that is over stallLimit.
	slowestWrite time.Duration
	// errUnavailable matches the failures that a flush with a deadline keeps retrying.
	errUnavailable error
	// errReopen matches the failures after which a running flusher opens the sink again.
	errReopen error

	// prepare does slow work that is due before the sink can take any frame. A command runs it before it waits
	// for a running flusher, which would otherwise seem to have stopped.
	prepare func(context.Context) error
	// afterBacklog runs when the sink has got the logs that no flusher serves.
	afterBacklog func(context.Context, *store.View) error
	// upkeep does the sink's periodic work if that is due, and returns the time until it next is.
	upkeep func(context.Context) (time.Duration, error)
	// diagnose returns what "reel doctor" should report about the sink.
	diagnose func(ctx context.Context, view *store.View, deep bool) error
}

// whyOff returns nil if the sink is on.
func (s sink) whyOff() error { return cmp.Or(s.misconfigured, s.disabled) }

// with opens the sink for a log for as long as use runs.
func (s sink) with(ctx context.Context, log store.Log, use func(flush.Sink) error) error {
	opened, err := s.open(ctx, log)
	if err != nil {
		return err
	}
	if s.remote { // its writes can hang, and would hold up a removal
		err = use(opened)
	} else {
		err = use(screenedSink{opened, log})
	}
	if closer, ok := opened.(io.Closer); ok {
		return errors.Join(err, closer.Close())
	}
	return err
}

// disabledUnless is for [sink.disabled].
func disabledUnless(on bool, advice error) error {
	if on {
		return nil
	}
	return advice
}

// burstLinger lets a burst of events share a write. They are safe in the ring meanwhile.
const burstLinger = 2 * time.Second

// filterOptions suit a sink that keeps little of what it reads, and gains nothing from a large batch.
func filterOptions(linger time.Duration) flush.Options {
	return flush.Options{Linger: linger, Urgent: codec.Urgent, BatchBytes: 1 << 20}
}

// Sinks names the sinks that there are.
func Sinks() []string {
	names := []string{archiveName}
	for _, s := range new(Flusher).secondarySinks() {
		names = append(names, s.name)
	}
	return names
}

// sinksNamed returns the secondary sinks that are among names.
func (f *Flusher) sinksNamed(names []string) []sink {
	return slices.DeleteFunc(f.secondarySinks(), func(s sink) bool { return !slices.Contains(names, s.name) })
}

// activeSinks names the sinks that are on and that Only allows.
func (f *Flusher) activeSinks() []string {
	names := []string{archiveName}
	for _, s := range f.secondarySinks() {
		if s.whyOff() == nil {
			names = append(names, s.name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return len(f.Only) > 0 && !slices.Contains(f.Only, name) })
}

// CheckOnly fails if Only names a sink that is off.
func (f *Flusher) CheckOnly() error {
	for _, s := range f.sinksNamed(f.Only) {
		if err := s.whyOff(); err != nil {
			return err
		}
	}
	return nil
}

// checkConfigured joins the mistakes that keep off a sink which the settings turn on.
func (f *Flusher) checkConfigured() error {
	if len(f.Only) > 0 { // CheckOnly answers for those
		return nil
	}
	var errs []error
	for _, s := range f.secondarySinks() {
		if s.disabled == nil {
			errs = append(errs, s.misconfigured)
		}
	}
	return errors.Join(errs...)
}

// DiagnoseSinks returns what is wrong with the sinks that are on. With deep, they check all that they hold.
func (f *Flusher) DiagnoseSinks(ctx context.Context, view *store.View, deep bool) []error {
	var problems []error
	for _, s := range f.secondarySinks() {
		if s.disabled != nil || s.diagnose == nil {
			continue
		}
		if err := s.diagnose(ctx, view, deep); err != nil {
			problems = append(problems, err)
		}
	}
	return problems
}
