package flush

import (
	"runtime"
	"testing"
)

func TestShareLoadsAgainOnlyWhatNobodyHolds(t *testing.T) {
	loads := 0
	get := func(key string) Frame {
		frame, err := Share(key, func() (Frame, error) {
			loads++
			return Frame{Seq: 7, More: true, Payload: append(make([]byte, 1<<20), key...)[1<<20:]}, nil
		})
		if err != nil || frame.Seq != 7 || !frame.More || string(frame.Payload) != key {
			t.Fatalf("got %v, %v", frame, err)
		}
		return frame
	}
	held := get("a")
	runtime.GC()
	get("a")
	runtime.KeepAlive(held)
	if loads != 1 {
		t.Errorf("a frame that was held took %d loads", loads)
	}
	get("b")
	runtime.GC()
	get("b")
	if loads != 3 {
		t.Errorf("there were %d loads, so a frame was kept or confused", loads)
	}
}
