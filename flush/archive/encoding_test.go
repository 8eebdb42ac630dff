package archive

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
)

func frameOf(t *testing.T, seq uint64, payload []byte) flush.Frame {
	e := event(seq)
	e.Payload = payload
	encoded, err := new(codec.Encoder).Encode(&e)
	must(t, err)
	return flush.Frame{Seq: seq, Payload: encoded}
}

// A removal, or a write that is tried again, can change a batch after it was prepared.
func TestWhatIsWrittenDoesNotDependOnWhatWasPrepared(t *testing.T) {
	var frames []flush.Frame
	for seq := range uint64(5) {
		frames = append(frames, frameOf(t, seq+1, make([]byte, blockBytes/2)))
	}
	rapid.Check(t, func(rt *rapid.T) {
		prepared := slices.Clone(frames)
		changed := &prepared[rapid.IntRange(0, len(frames)-1).Draw(rt, "frame")]
		written := frames
		switch rapid.SampledFrom([]string{"none", "payload", "batch", "lost", "fewer", "more", "later"}).Draw(rt, "change") {
		case "payload":
			*changed = frameOf(t, changed.Seq, bytes.Repeat([]byte("s"), blockBytes/2))
		case "batch":
			changed.More = true
		case "lost":
			changed.Lost = true
		case "fewer":
			prepared = prepared[:changed.Seq-1]
		case "more":
			written = frames[:changed.Seq]
		case "later":
			written = frames[changed.Seq-1:]
		}
		a := scratch(t)
		w := a.NewWriter(written[0].Seq - 1)
		defer w.Close()
		for _, f := range prepared {
			w.Prepare(f)
		}
		must(t, w.Write(t.Context(), written))
		var stored []flush.Frame
		for reader := (flush.Log{Cold: a.NewReader()}).NewReader(written[0].Seq); ; {
			f, err := reader.Next()
			if err != nil {
				break
			}
			stored = append(stored, f)
		}
		if !reflect.DeepEqual(stored, written) {
			rt.Fatalf("%d frames were written, and %d others are stored", len(written), len(stored))
		}
	})
}

func TestAPreparedBlockIsNotEncodedAgain(t *testing.T) {
	frames := []flush.Frame{frameOf(t, 1, make([]byte, blockBytes)), frameOf(t, 2, nil)}
	var encoder blockEncoder
	for _, f := range frames {
		encoder.add(f)
	}
	first := encoder.started[0]
	blocks, err := encoder.encode(frames)
	must(t, err)
	if len(blocks) != 2 || &blocks[0].data[0] != &first.block.data[0] {
		t.Errorf("got %d blocks, without the prepared one", len(blocks))
	}
}

func TestAHugeFrameIsAloneInItsBlock(t *testing.T) {
	blocks, err := encodeBlocks([]flush.Frame{frameOf(t, 1, nil), frameOf(t, 2, make([]byte, flush.HugeBytes)), frameOf(t, 3, nil)})
	if err != nil || len(blocks) != 3 {
		t.Errorf("got %d blocks, %v", len(blocks), err)
	}
}
