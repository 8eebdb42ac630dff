package flush_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/flushtest"
	"github.com/reel/reel/ring"
)

// memory is a sink and a cold copy.
type memory struct {
	mu      sync.Mutex
	frames  []flush.Frame
	onWrite func([]flush.Frame) error
}

func (m *memory) Position(context.Context) (uint64, error) { return uint64(len(m.frames)), nil }

func (m *memory) Write(_ context.Context, frames []flush.Frame) error {
	if m.onWrite != nil {
		if err := m.onWrite(frames); err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, f := range frames {
		f.Payload = bytes.Clone(f.Payload)
		if f.Seq > uint64(len(m.frames)) {
			m.frames = append(m.frames, f)
		}
	}
	return nil
}

func (m *memory) Read(seq uint64) ([]flush.Frame, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.frames[min(int(seq-1), len(m.frames)):], nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRing(t *testing.T, policy ring.Policy) *ring.Ring {
	r, err := ring.Open(filepath.Join(t.TempDir(), "ring"), ring.Options{SizeBytes: 4096, WhenFull: policy})
	must(t, err)
	t.Cleanup(func() { r.Close() })
	return r
}

func add(t *testing.T, r *ring.Ring, from, to int) {
	for n := from; n <= to; n++ {
		_, err := r.Append(fmt.Appendf(nil, "frame %d", n))
		must(t, err)
	}
}

func open(t *testing.T, log flush.Log, name string, sink flush.Sink, options flush.Options) *flush.Loop {
	loop, err := flush.Open(log, name, sink, options)
	must(t, err)
	t.Cleanup(func() { loop.Close() })
	return loop
}

func run(t *testing.T, loop *flush.Loop) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- loop.Run(ctx) }()
	return func() { cancel(); must(t, <-done) }
}

func TestTheSuiteOnASimpleSink(t *testing.T) {
	flushtest.Run(t, func(*testing.T) flushtest.Subject {
		m := &memory{}
		return flushtest.Subject{
			Open: func() flush.Sink { return m },
			Stored: func() (events []codec.Event) {
				for _, f := range m.frames {
					events = append(events, f.Event())
				}
				return events
			},
		}
	})
}

func TestASinkThatIsDownBlocksNobodyAndCatchesUpFromTheColdCopy(t *testing.T) {
	keeper, late := &memory{}, &memory{onWrite: func([]flush.Frame) error { return errors.New("down") }}
	log := flush.Log{Ring: newRing(t, ring.Block), Cold: keeper}
	keeping := open(t, log, "keeper", keeper, flush.Options{})
	reported := make(chan error, 1000)
	lagging := open(t, log, "late", late, flush.Options{Passive: true, Report: func(err error) { reported <- err }})
	stopKeeper, stopLate := run(t, keeping), run(t, lagging)
	add(t, log.Ring, 1, 1000)
	if err := <-reported; err.Error() != "late: down" {
		t.Errorf("reported %v", err)
	}
	stopKeeper()
	stopLate()
	late.onWrite = nil
	must(t, errors.Join(lagging.Flush(t.Context()), keeping.Flush(t.Context())))
	if len(late.frames) != 1000 || fmt.Sprint(late.frames) != fmt.Sprint(keeper.frames) {
		t.Fatalf("the late sink holds %d frames", len(late.frames))
	}
}

func TestASinkGetsSyncedWholeBatchesBeforeSpaceIsReleased(t *testing.T) {
	r := newRing(t, ring.Fail)
	for range 5 {
		_, err := r.AppendBatch([][]byte{{1}, {2}, {3}})
		must(t, err)
	}
	writes := 0
	sink := &memory{onWrite: func(frames []flush.Frame) error {
		writes++
		if s, _ := r.Stats(); len(frames) != 3 || s.Synced < frames[2].Seq || s.First != frames[0].Seq {
			return fmt.Errorf("%d frames with the ring at %+v", len(frames), s)
		}
		return nil
	}}
	must(t, open(t, flush.Log{Ring: r}, "sink", sink, flush.Options{BatchBytes: 1}).Flush(t.Context()))
	if s, _ := r.Stats(); writes != 5 || s.UsedBytes != 0 {
		t.Fatalf("%d writes, ring at %+v", writes, s)
	}
}

func TestFramesLingerUntilAnAlarmOrANudge(t *testing.T) {
	r, sizes := newRing(t, ring.Fail), make(chan int)
	sink := &memory{onWrite: func(frames []flush.Frame) error { sizes <- len(frames); return nil }}
	urgent := func(payload []byte) bool { return string(payload) == "frame 3" }
	loop := open(t, flush.Log{Ring: r}, "sink", sink, flush.Options{Linger: time.Hour, Urgent: urgent})
	defer run(t, loop)()
	add(t, r, 1, 3)
	first := <-sizes
	add(t, r, 4, 4)
	loop.Nudge()
	if second := <-sizes; first != 3 || second != 1 {
		t.Fatalf("batches of %d and %d", first, second)
	}
}

func TestLostFramesKeepTheirNumbers(t *testing.T) {
	r, sink := newRing(t, ring.Overwrite), &memory{}
	add(t, r, 1, 200)
	image, err := os.ReadFile(r.Path())
	must(t, err)
	file, err := os.OpenFile(r.Path(), os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt([]byte("F"), int64(bytes.Index(image, []byte("frame 190"))))
	must(t, errors.Join(err, file.Close()))
	stats, _ := r.Stats()
	must(t, open(t, flush.Log{Ring: r}, "sink", sink, flush.Options{}).Flush(t.Context()))
	for i, f := range sink.frames {
		if f.Seq != uint64(i+1) || f.Lost != (f.Seq < stats.First || f.Seq == 190) {
			t.Fatalf("entry %d is %+v", i, f)
		}
	}
	if e := sink.frames[189].Event(); e.Name != flush.Tombstone || !bytes.Contains(e.Payload, []byte("Frame 190")) {
		t.Fatalf("the damaged frame gave %+v", e)
	}
}

func TestADeletedRingIsStillDrained(t *testing.T) {
	r, sink := newRing(t, ring.Fail), &memory{}
	loop := open(t, flush.Log{Ring: r}, "sink", sink, flush.Options{Linger: time.Hour})
	add(t, r, 1, 3)
	must(t, os.RemoveAll(filepath.Dir(r.Path())))
	if err := loop.Run(t.Context()); !errors.Is(err, ring.ErrReplaced) || len(sink.frames) != 3 {
		t.Fatal(err, sink.frames)
	}
}

// journal is a preparer that notes what it is given.
type journal struct{ steps []string }

func (j *journal) Prepare(f flush.Frame) { j.steps = append(j.steps, string(f.Payload)) }
func (j *journal) Discard()              { j.steps = append(j.steps, "discard") }

func TestAPreparerGetsEachFrameFirstAndIsToldOfEachBatchsEnd(t *testing.T) {
	r := newRing(t, ring.Fail)
	add(t, r, 1, 2)
	j := &journal{}
	failure := errors.New("down")
	sink := &memory{onWrite: func([]flush.Frame) error {
		j.steps = append(j.steps, "write")
		return failure
	}}
	loop := open(t, flush.Log{Ring: r}, "sink", sink, flush.Options{Preparer: j})
	if err := loop.Flush(t.Context()); !errors.Is(err, failure) {
		t.Fatalf("got %v", err)
	}
	failure = nil
	must(t, loop.Flush(t.Context()))
	if got, want := fmt.Sprint(j.steps), "[frame 1 frame 2 write discard frame 1 frame 2 write discard]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFollowingWritesFullBatchesAndThenTheRest(t *testing.T) {
	r := newRing(t, ring.Block)
	var sizes []int
	sink := &memory{onWrite: func(frames []flush.Frame) error {
		sizes = append(sizes, len(frames))
		return nil
	}}
	loop := open(t, flush.Log{Ring: r}, "sink", sink, flush.Options{BatchBytes: 450})
	done := make(chan struct{})
	ended := make(chan error)
	go func() { ended <- loop.Follow(t.Context(), done) }()
	for n := 1; n <= 25; n++ {
		add(t, r, n, n)
		time.Sleep(time.Millisecond)
	}
	close(done)
	must(t, <-ended)
	if len(sink.frames) != 25 || sizes[0] != 10 || sizes[1] != 10 {
		t.Errorf("the batches had %v frames", sizes)
	}
}

func TestFollowingEndsWithItsContext(t *testing.T) {
	loop := open(t, flush.Log{Ring: newRing(t, ring.Fail)}, "sink", &memory{}, flush.Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := loop.Follow(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
