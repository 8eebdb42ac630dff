package flush

import (
	"runtime/debug"
	"sync"
	"unsafe"
	"weak"
)

// HugeBytes is the size from which a frame is worth [Share].
const HugeBytes = 16 << 20

// shared is the last huge frame. It does not keep the payload in memory.
var shared struct {
	sync.Mutex
	key       string
	frame     Frame
	payload   weak.Pointer[byte]
	sizeBytes int
}

// Share gives all the sinks of a process one copy of a huge frame, which none may change. It calls load
// unless the frame with that key is still in memory. One load runs at a time, and what it no longer needs is freed at once.
func Share(key string, load func() (Frame, error)) (Frame, error) {
	shared.Lock()
	defer shared.Unlock()
	if first := shared.payload.Value(); first != nil && shared.key == key {
		frame := shared.frame
		frame.Payload = unsafe.Slice(first, shared.sizeBytes)
		return frame, nil
	}
	debug.FreeOSMemory()
	defer debug.FreeOSMemory()
	frame, err := load()
	if err != nil || len(frame.Payload) == 0 {
		return frame, err
	}
	shared.key = key
	shared.frame = frame
	shared.frame.Payload = nil
	shared.payload = weak.Make(&frame.Payload[0])
	shared.sizeBytes = len(frame.Payload)
	return frame, nil
}
