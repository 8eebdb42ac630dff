package bucket_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/store"
)

func bytesRead(t *testing.T) (n int64) {
	text, err := os.ReadFile("/proc/self/io")
	if err != nil {
		t.Skip("needs the kernel's count of bytes read:", err)
	}
	_, err = fmt.Sscanf(string(text), "rchar: %d", &n)
	must(t, err)
	return n
}

func TestManySessionsCostOneReadingOfTheArchive(t *testing.T) {
	const sessions = 3000
	h := config.Home(t.TempDir())
	st := store.Store(h.Store())
	claim, err := st.ClaimPulled(store.LogInfo{ID: strings.Repeat("a", 32), First: 1})
	must(t, err)
	defer claim.Close()
	var frames []flush.Frame
	for n := range 2 * sessions { // only a session's first frame names its folder
		e := codec.Event{Scope: codec.ScopeHook, CorrelationID: fmt.Sprint(n % sessions)}
		if n < sessions {
			e.Detail = map[string]string{"cwd": fmt.Sprint("/w/", n)}
		}
		payload, err := new(codec.Encoder).Encode(&e)
		must(t, err)
		frames = append(frames, flush.Frame{Seq: uint64(n + 1), Payload: payload})
	}
	_, err = claim.Archive.Fill(t.Context(), frames)
	must(t, err)
	settings, err := h.Parse([]byte("record.exclude = ['/w/7']"))
	must(t, err)
	gate, err := bucket.OpenGate(h, settings, config.UploadTable, claim.Log)
	must(t, err)

	before := bytesRead(t)
	picked, err := gate.Withhold(frames[sessions:])
	must(t, err)
	if readBytes := bytesRead(t) - before; fmt.Sprint(picked) != "[7]" || readBytes > 2<<20 {
		t.Errorf("it read %d bytes to pick %v", readBytes, picked)
	}
}
