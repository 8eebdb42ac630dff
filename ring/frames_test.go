package ring

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestFramesGoOnAfterALap(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096, WhenFull: Overwrite})
	add(t, r, strings.Repeat("a", 3000), strings.Repeat("b", 3000), "c")
	var got []uint64
	var missed uint64
	for frame, err := range r.Frames(1) {
		if lapped, ok := errors.AsType[*LappedError](err); ok {
			missed += lapped.Missed
			continue
		}
		must(t, err)
		got = append(got, frame.Seq)
	}
	if missed != 1 || !slices.Equal(got, []uint64{2, 3}) {
		t.Errorf("missed %d and read %v", missed, got)
	}
}

func TestFramesEndWithAnErrorThatStays(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	add(t, r, "a")
	must(t, r.Close())
	count := 0
	for _, err := range r.Frames(0) {
		wantErr(t, err, ErrClosed)
		count++
	}
	if count != 1 {
		t.Errorf("got %d errors", count)
	}
}

func TestFollowWaitsForAnotherHandleAndEndsWithItsContext(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	writer := open(t, r.Path(), Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = writer.AppendBatch([][]byte{[]byte("a"), []byte("b"), []byte("unread")}) }()
	var got []string
	for frame, err := range r.Follow(ctx, 0) {
		if err != nil {
			got = append(got, err.Error())
			continue
		}
		got = append(got, string(frame.Payload))
		if frame.Seq == 2 {
			cancel()
		}
	}
	if want := []string{"a", "b", context.Canceled.Error()}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAContextEndsAnAppendThatWaits(t *testing.T) {
	waits := map[string]func(*Ring){
		"for space":    func(r *Ring) { add(t, r, strings.Repeat("a", 4000)) },
		"for the lock": func(r *Ring) { must(t, open(t, r.Path(), Options{}).lock(t.Context(), false)) },
	}
	for name, obstruct := range waits {
		r := fresh(t, Options{SizeBytes: 4096, WhenFull: Block, LockTimeout: time.Hour, BlockTimeout: time.Hour})
		obstruct(r)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		_, err := r.AppendContext(ctx, make([]byte, 100))
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a wait %s ended with %v", name, err)
		}
	}
}

func TestALongSleepSeesAFrameThatNobodyAnnounced(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	seen, err := r.bounds()
	must(t, err)
	add(t, r, "its writer died before it woke anyone")
	signal := &r.state.frameSignal
	must(t, r.sleepLong(signal, signal.word.Or(1)|1, seen))

	seen, err = r.bounds()
	must(t, errors.Join(err, os.Remove(r.Path())))
	wantErr(t, r.sleepLong(signal, signal.word.Load(), seen), ErrReplaced)
}

func TestALongSleepSeesAWakeUpThatNeverCame(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	seen, err := r.bounds()
	must(t, err)
	signal := &r.state.frameSignal
	armed := signal.word.Or(1) | 1
	go func() {
		time.Sleep(20 * time.Millisecond)
		signal.word.Add(1)
	}()
	hung := time.AfterFunc(longSleep/2, func() { t.Error("it slept on") })
	defer hung.Stop()
	must(t, r.sleepLong(signal, armed, seen))
}
