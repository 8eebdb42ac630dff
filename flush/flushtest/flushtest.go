// Package flushtest is the conformance suite for sinks.
package flushtest

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/ring"
)

// Subject is the storage of one sink under test. It starts empty.
type Subject struct {
	// Open returns a sink on the storage, as a new process would. The sink that
	// it returned before is abandoned without notice.
	Open func() flush.Sink
	// Stored returns what the storage holds, in order, repeats included.
	Stored func() []codec.Event
	// Kept is set for a sink that stores only some events, or only part of each.
	// It returns a distinct one that the sink stores. Stored then gives only Seq.
	Kept func(seq uint64) codec.Event
}

// Run checks the contract of [flush.Sink], with a fresh subject for each case.
func Run(t *testing.T, newSubject func(*testing.T) Subject) {
	for name, test := range map[string]func(*testing.T, Subject){
		"keeps its position across restarts": restarts,
		"skips frames that it holds":         repeats,
		"takes any frame":                    anyFrame,
		"holds each frame once under faults": faults,
	} {
		t.Run(name, func(t *testing.T) { test(t, newSubject(t)) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventFrame(t *testing.T, seq uint64, payload []byte) flush.Frame {
	return frameOf(t, seq, codec.Event{Time: time.Unix(int64(seq), 0), Scope: "test", Payload: payload})
}

func frameOf(t *testing.T, seq uint64, e codec.Event) flush.Frame {
	encoded, err := new(codec.Encoder).Encode(&e)
	must(t, err)
	return flush.Frame{Seq: seq, Payload: encoded}
}

func (s Subject) numbered(t *testing.T, n uint64) (frames []flush.Frame) {
	for seq := uint64(1); seq <= n; seq++ {
		if s.Kept != nil {
			frames = append(frames, frameOf(t, seq, s.Kept(seq)))
		} else {
			frames = append(frames, eventFrame(t, seq, bytes.Repeat([]byte{byte(seq)}, int(seq))))
		}
	}
	return frames
}

func wantPosition(t *testing.T, sink flush.Sink, want uint64) {
	t.Helper()
	if got, err := sink.Position(t.Context()); !errors.Is(err, flush.ErrNoPosition) && (err != nil || got != want) {
		t.Fatalf("position is %d, %v; want %d", got, err, want)
	}
}

func wantStored(t *testing.T, s Subject, frames []flush.Frame) {
	t.Helper()
	stored := s.Stored()
	if len(stored) != len(frames) {
		t.Fatalf("holds %d frames, want %d", len(stored), len(frames))
	}
	for i, got := range stored {
		want := frames[i].Event()
		sameContent := got.Scope == want.Scope && got.Name == want.Name && bytes.Equal(got.Payload, want.Payload)
		if got.Seq != want.Seq || s.Kept == nil && !sameContent {
			t.Fatalf("frame %d differs from what was written", want.Seq)
		}
	}
}

func restarts(t *testing.T, s Subject) {
	frames := s.numbered(t, 9)
	for held := uint64(0); held < 9; held += 3 {
		sink := s.Open()
		wantPosition(t, sink, held)
		must(t, sink.Write(t.Context(), frames[held:held+3]))
		wantPosition(t, sink, held+3)
	}
	wantStored(t, s, frames)
}

func repeats(t *testing.T, s Subject) {
	frames, sink := s.numbered(t, 6), s.Open()
	for _, part := range [][]flush.Frame{frames[:3], frames[:3], frames[1:]} {
		must(t, sink.Write(t.Context(), part))
	}
	wantStored(t, s, frames)
}

func anyFrame(t *testing.T, s Subject) {
	frames := []flush.Frame{
		eventFrame(t, 1, nil),
		eventFrame(t, 2, bytes.Repeat([]byte("\x00\xff\n"), 3<<20)),
		{Seq: 3, Payload: []byte("not an event")},
		{Seq: 4, Payload: []byte("damaged"), Lost: true},
		{Seq: 5, Lost: true},
	}
	must(t, s.Open().Write(t.Context(), frames))
	if s.Kept != nil {
		frames = nil
	}
	wantStored(t, s, frames)
}

// unreliable in turn succeeds, fails, loses its reply, and is killed half-way.
type unreliable struct {
	flush.Sink
	open  func() flush.Sink
	calls int
}

var errInjected = errors.New("injected fault")

func (u *unreliable) Write(ctx context.Context, frames []flush.Frame) error {
	u.calls++
	switch u.calls % 4 {
	case 1:
		return errInjected
	case 2:
		return errors.Join(u.Sink.Write(ctx, frames), errInjected)
	case 3:
		err := u.Sink.Write(ctx, frames[:(len(frames)+1)/2])
		u.Sink = u.open()
		return errors.Join(err, errInjected)
	default:
		return u.Sink.Write(ctx, frames)
	}
}

func faults(t *testing.T, s Subject) {
	r, err := ring.Open(filepath.Join(t.TempDir(), "ring"), ring.Options{SizeBytes: 8192, WhenFull: ring.Block, BlockTimeout: time.Minute})
	must(t, err)
	defer r.Close()
	loop, err := flush.Open(flush.Log{Ring: r}, "sink", &unreliable{Sink: s.Open(), open: s.Open}, flush.Options{Backoff: time.Millisecond})
	must(t, err)
	defer loop.Close()

	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- loop.Run(ctx) }()
	frames := s.numbered(t, 200)
	for _, f := range frames {
		_, err = r.Append(f.Payload)
		if err != nil {
			break
		}
	}
	stop()
	must(t, errors.Join(err, <-done))
	for err = errInjected; errors.Is(err, errInjected); {
		err = loop.Flush(t.Context())
	}
	must(t, err)
	wantStored(t, s, frames)
}
