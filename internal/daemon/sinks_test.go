package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newFlusher returns the flusher of a new home with a small ring. A warning fails the test.
func newFlusher(t *testing.T, settings string) *Flusher {
	t.Setenv("HOME", t.TempDir())
	f := &Flusher{Home: config.Home(t.TempDir()), Warn: func(err error) { t.Error("warning:", err) }}
	return reconfigure(t, f, settings)
}

func reconfigure(t *testing.T, f *Flusher, settings string) *Flusher {
	must(t, os.WriteFile(f.Home.Config(), []byte("[ring]\nsize = \"1MiB\"\n"+settings), 0o600))
	return f.reloaded()
}

func record(t *testing.T, f *Flusher, events int) {
	w, err := f.Writer(t.Context())
	must(t, err)
	defer w.Ring.Close()
	for range events {
		_, err := w.Append(&codec.Event{Time: time.Now(), Scope: "test", Name: "Event", CorrelationID: "session"})
		must(t, err)
	}
}

func openView(t *testing.T, f *Flusher) *store.View {
	view, err := f.View()
	must(t, err)
	t.Cleanup(func() { view.Close() })
	return view
}

func cursors(t *testing.T, f *Flusher) string {
	list, err := cursor.List(openView(t, f).Spools[0].Ring)
	must(t, err)
	var positions []string
	for _, c := range list {
		positions = append(positions, fmt.Sprint(c.Name, "=", c.Seq))
	}
	return strings.Join(positions, " ")
}

func TestTheTableHasEachSinkOnceAndTheRemoteOnesLast(t *testing.T) {
	names := Sinks()
	if distinct := slices.Compact(slices.Sorted(slices.Values(names))); len(distinct) != len(names) {
		t.Error("a name is taken twice:", names)
	}
	afterRemote := false
	for _, s := range new(Flusher).secondarySinks() {
		if s.open == nil || afterRemote && !s.remote {
			t.Errorf("%s cannot be opened, or waits behind a remote sink", s.name)
		}
		afterRemote = s.remote
	}
}

func TestTheSettingsChooseTheSinks(t *testing.T) {
	const loki = "[loki]\nurl = \"http://127.0.0.1:1\"\n"
	for name, c := range map[string]struct {
		settings string
		only     []string
		active   string
		problem  string
	}{
		"by default":            {active: "archive check epitaph lake"},
		"turned off":            {settings: "[lake]\nenabled = false\n[epitaph]\nenabled = false\n", active: "archive check"},
		"turned on":             {settings: loki + "[upload]\nurl = \"s3://bucket\"\n", active: "archive check epitaph lake loki upload"},
		"only one":              {only: []string{"lake"}, active: "lake"},
		"only one that is off":  {only: []string{"loki"}, problem: "set loki.url"},
		"a mistake":             {settings: loki + "line_limit = true\n", active: "archive check epitaph lake", problem: "[loki] sends nothing"},
		"a mistake, not asked":  {settings: loki + "line_limit = true\n", only: []string{"archive"}, active: "archive"},
		"a mistake, not set up": {settings: "[loki]\nline_limit = true\n", active: "archive check epitaph lake"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFlusher(t, c.settings)
			f.Only = c.only
			if got := strings.Join(f.activeSinks(), " "); got != c.active {
				t.Errorf("active: %q, want %q", got, c.active)
			}
			err := errors.Join(f.CheckOnly(), f.checkConfigured())
			if (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
				t.Errorf("got %v, want %q", err, c.problem)
			}
		})
	}
}

func TestASinkThatIsTurnedOffLeavesNoTraceAndCatchesUpLater(t *testing.T) {
	f := newFlusher(t, "")
	for _, step := range []struct{ settings, want string }{
		{"", "archive=2 check=2 epitaph=2 lake=2"},
		{"[lake]\nenabled = false\n", "archive=4 check=4 epitaph=4"},
		{"", "archive=6 check=6 epitaph=6 lake=6"},
	} {
		f = reconfigure(t, f, step.settings)
		record(t, f, 2)
		f.ownSpool().Report(spool.LakeCursor+upkeepSuffix, errors.New("an old failure"))
		_, err := f.RunOnce(t.Context(), nil)
		must(t, err)
		if got := cursors(t, f); got != step.want || len(f.ownSpool().Failures()) > 0 {
			t.Errorf("with %q: %s, failing on %v", step.settings, got, f.ownSpool().Failures())
		}
	}
}

func TestWhichLogsAreInASinksBacklog(t *testing.T) {
	pulled := store.Log{LogInfo: store.LogInfo{Pulled: true}}
	for name, c := range map[string]struct {
		sink   sink
		log    store.Log
		served bool
		scope  backlogScope
		want   bool
	}{
		"nobody serves it":              {want: true},
		"served":                        {served: true, scope: servedLogsToo},
		"served, remote":                {sink: sink{remote: true}, served: true},
		"served, remote, and asked for": {sink: sink{remote: true}, served: true, scope: servedLogsToo, want: true},
		"pulled":                        {sink: sink{remote: true}, log: pulled, scope: servedLogsToo},
		"pulled, and the sink takes it": {sink: sink{takesPulled: true}, log: pulled, want: true},
	} {
		if got := c.sink.hasInBacklog(c.log, c.served, c.scope); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// listSink keeps no position.
type listSink struct {
	seqs []uint64
	err  error
}

func (*listSink) Position(context.Context) (uint64, error) { return 0, flush.ErrNoPosition }

func (s *listSink) Write(_ context.Context, frames []flush.Frame) error {
	if s.err != nil {
		return s.err
	}
	for _, frame := range frames {
		s.seqs = append(s.seqs, frame.Seq)
	}
	return nil
}

func TestASinkWithOnlyANameAndAWriterGetsEachFrameOnce(t *testing.T) {
	f := newFlusher(t, "")
	list := &listSink{}
	toy := sink{name: "list", open: func(_ context.Context, log store.Log) (flush.Sink, error) { return f.withPosition("list", log, list) }}
	for _, failure := range []error{nil, errors.New("down"), nil} {
		record(t, f, 2)
		must(t, f.Drain(t.Context(), f.ownSpool()))
		list.err = failure
		if err := f.feedBacklog(t.Context(), toy, openView(t, f), unservedLogs); !errors.Is(err, failure) {
			t.Errorf("got %v, want %v", err, failure)
		}
	}
	if fmt.Sprint(list.seqs) != "[1 2 3 4 5 6]" {
		t.Error(list.seqs)
	}
}

func TestHowLongAStillFlusherIsWaitedFor(t *testing.T) {
	f := newFlusher(t, "")
	record(t, f, 1)
	must(t, f.Drain(t.Context(), f.ownSpool()))
	r := openView(t, f).Spools[0].Ring
	uploading, err := cursor.Open(r, "upload", cursor.Options{Passive: true})
	must(t, err)
	defer uploading.Close()
	f.ownSpool().Report("loki", errors.New("refused"))
	for _, c := range []struct {
		sink  string
		still time.Duration
		want  string
	}{
		{"loki", time.Second, "<nil>"},
		{"loki", failingLimit, "is failing: refused"},
		{"archive", failingLimit, "<nil>"},
		{"archive", stallLimit, "no progress"},
		{"lake", stallLimit, "has no lake sink"},
		{"upload", stallLimit, "<nil>"},
		{"upload", time.Hour, "no progress"},
	} {
		if got := fmt.Sprint(f.checkStall(f.ownSpool(), r, []string{c.sink}, c.still)); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestSinksThatRunTogetherGetSmallBatches(t *testing.T) {
	crowded := service{sinks: Sinks()}
	for asked, want := range map[int]int{0: sharedBatchBytes, 1 << 20: 1 << 20, 2 * sharedBatchBytes: sharedBatchBytes} {
		if got := crowded.shared(flush.Options{BatchBytes: asked}).BatchBytes; got != want {
			t.Errorf("a sink that asks for %d bytes gets %d, want %d", asked, got, want)
		}
	}
}
