package archive

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
)

func aheadReader(a Archive) *Reader {
	r := a.NewReader()
	r.Ahead = true
	return r
}

func TestReadingAheadChangesNoAnswer(t *testing.T) {
	const last = 2*maxPlannedBlocks + 40
	a := scratch(t)
	w := a.NewWriter(0)
	w.limitBytes = 12_000
	write(t, w, 1, last)
	content, err := os.ReadFile(segments(a)[0])
	must(t, err)
	content[len(content)/2] ^= 1
	must(t, os.WriteFile(segments(a)[0], content, 0o600))

	rapid.Check(t, func(rt *rapid.T) {
		plain := a.NewReader()
		ahead := aheadReader(a)
		for _, seq := range rapid.SliceOfN(rapid.Uint64Range(1, last+1), 1, 3).Draw(rt, "starts") {
			for range rapid.IntRange(1, last).Draw(rt, "reads") {
				want, err := plain.Read(seq)
				must(t, err)
				got, err := ahead.Read(seq)
				if err != nil || !reflect.DeepEqual(got, want) {
					rt.Fatalf("from frame %d it gives %v, %v, want %v", seq, got, err, want)
				}
				seq += uint64(len(want))
			}
		}
	})
}

func TestWhatWasReadAheadOfAReplacementIsDropped(t *testing.T) {
	a := scratch(t)
	write(t, a.NewWriter(0), 1, 6)
	reader := aheadReader(a)
	_, err := reader.Read(1)
	must(t, err)
	must(t, a.Replace(t.Context(), Part{Range: Range{First: 1, Last: 6}, Name: newPlace(1, 0).name}, Edit{
		Within: Range{First: 3, Last: 3},
		Change: func(frames []flush.Frame) error {
			frames[0] = flush.Frame{Seq: 3, Lost: true}
			return nil
		},
	}))
	frames, err := reader.Read(3)
	must(t, err)
	if got := frames[0].Event(); got.Name != flush.Tombstone {
		t.Errorf("frame 3 is still %q", got.Payload)
	}
}

func TestFramesOutlastTheNextRead(t *testing.T) {
	a := scratch(t)
	w := a.NewWriter(0)
	defer w.Close()
	var want [][]byte
	for i, keys := range []string{"ab", "bb", "ba", "ac", "cd"} {
		e := event(1)
		e.Detail = map[string]string{keys[:1]: "first", keys[1:]: "second"}
		e.Payload = fmt.Append(nil, i)
		payload, err := new(codec.Encoder).Encode(&e)
		must(t, err)
		must(t, w.Write(t.Context(), []flush.Frame{{Seq: uint64(i + 1), Payload: payload}}))
		want = append(want, payload)
	}
	reader := a.NewReader()
	var got []flush.Frame
	for i := range want {
		frames, err := reader.Read(uint64(i + 1))
		must(t, err)
		got = append(got, frames...)
	}
	for i, f := range got {
		if !bytes.Equal(f.Payload, want[i]) {
			t.Errorf("frame %d is %v", f.Seq, f.Event())
		}
	}
}
