package flush_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/reel/reel/flush"
)

// numbers is a cold copy of frames 1 to n.
type numbers uint64

func (n numbers) Read(seq uint64) ([]flush.Frame, error) {
	if seq > uint64(n) {
		return nil, nil
	}
	return []flush.Frame{{Seq: seq, Payload: fmt.Append(nil, seq), More: true}}, nil
}

// payloadSink keeps what it is given after a fixed position.
type payloadSink struct {
	position uint64
	got      string
}

func (s *payloadSink) Position(context.Context) (uint64, error) { return s.position, nil }

func (s *payloadSink) Write(_ context.Context, frames []flush.Frame) error {
	for _, f := range frames {
		s.got += string(f.Payload)
	}
	return nil
}

func TestFeedWritesWhatTheSinkLacks(t *testing.T) {
	for _, c := range []struct {
		first, position, last uint64
		want                  string
	}{
		{last: 5, want: "12345"},
		{position: 2, last: 4, want: "34"},
		{first: 4, last: 5, want: "45"},
		{position: 5, last: 5},
		{position: 3, last: 9, want: "45"},
	} {
		sink := &payloadSink{position: c.position}
		err := flush.Feed(t.Context(), flush.Log{Cold: numbers(5), First: c.first}, sink, c.last)
		if err != nil || sink.got != c.want {
			t.Errorf("%+v: got %q, %v", c, sink.got, err)
		}
	}
}

func TestAfterSkipsWhatIsHeldAndRefusesAGap(t *testing.T) {
	for _, c := range []struct {
		seqs     []uint64
		position uint64
		want     string
	}{
		{[]uint64{1, 2, 3}, 0, "3 <nil>"},
		{[]uint64{1, 2, 3}, 2, "1 <nil>"},
		{[]uint64{1, 2, 3}, 7, "0 <nil>"},
		{[]uint64{4}, 2, "0 got frame 4 where 3 comes next"},
		{[]uint64{1, 3}, 0, "0 got frame 3 where 2 comes next"},
	} {
		var frames []flush.Frame
		for _, seq := range c.seqs {
			frames = append(frames, flush.Frame{Seq: seq})
		}
		rest, err := flush.After(c.position, frames)
		if got := fmt.Sprint(len(rest), err); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
