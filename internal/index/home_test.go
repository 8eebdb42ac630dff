package index

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testHome is a user's folder, which is the working folder, and a ring to record its files in.
type testHome struct {
	t        *testing.T
	dir      string
	store    store.Store
	capturer capture.Capturer
}

func newTestHome(t *testing.T) *testHome {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	for _, a := range agent.All() {
		if a.HomeVariable != "" {
			t.Setenv(a.HomeVariable, "")
		}
	}
	sp := spool.Spool(filepath.Join(t.TempDir(), "spool"))
	r, err := sp.OpenRing(ring.Options{SizeBytes: 4 << 20})
	must(t, err)
	t.Cleanup(func() { r.Close() })
	capturer := capture.Capturer{Writer: &spool.Writer{Spool: sp, Ring: r}, RehashBytes: 1 << 20}
	return &testHome{t: t, dir: dir, store: store.Store(t.TempDir()), capturer: capturer}
}

func (h *testHome) write(path, text string) {
	must(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(h.t, os.WriteFile(path, []byte(text), 0o600))
}

func (h *testHome) record(path, text string) {
	h.write(path, text)
	_, err := h.capturer.File(capture.Request{Path: filepath.Join(h.dir, path), Root: h.dir})
	must(h.t, err)
}

func (h *testHome) view() *store.View {
	view, err := h.store.View(h.capturer.Writer.Spool)
	must(h.t, err)
	h.t.Cleanup(func() { view.Close() })
	return view
}

// claudePrompt returns a line of a session that is dated that many minutes into one morning.
func claudePrompt(session string, minute int) string {
	return fmt.Sprintf(`{"type":"user","uuid":"u%d","sessionId":%q,"timestamp":"2026-03-01T09:%02[1]d:00Z","message":{"content":"Hi."}}`+"\n",
		minute, session)
}
