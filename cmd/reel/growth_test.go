package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

func incompressible(sizeBytes int, seed byte) string {
	b := make([]byte, sizeBytes*3/4)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return base64.StdEncoding.EncodeToString(b)
}

// dataBytes is the size of the archive and of the lake's files.
func (m *machine) dataBytes() (total int) {
	for _, dir := range []string{"home/store/archive", "home/store/lake/data"} {
		must(m.t, filepath.Walk(m.path(dir), func(_ string, info fs.FileInfo, err error) error {
			if err == nil && !info.IsDir() {
				total += int(info.Size())
			}
			return err
		}))
	}
	return total
}

func TestARepeatedImageIsStoredOnceInTheArchiveAndOnceInTheLake(t *testing.T) {
	t.Parallel()
	image := incompressible(2_200_000, 0)
	text := `{"timestamp":"2026-09-01T10:00:00Z","type":"session_meta","payload":{"id":"images"}}` + "\n"
	for n := range 8 {
		text += fmt.Sprintf(`{"timestamp":"2026-09-01T10:00:0%dZ","type":"compacted","payload":{"message":"","replacement_history":[`+
			`{"type":"message","role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,%s"}]}]}}`+"\n", n, image)
	}
	m := newMachine(t, "REEL_RING_SIZE=64MiB")
	m.write("rollout.jsonl", text)
	m.reel("import", "rollout.jsonl")
	m.reel("flush", "--once")
	if size := m.dataBytes(); size > 2*len(image) {
		t.Errorf("an image of %d bytes takes %d", len(image), size)
	}
	m.reel("verify")
	if m.reel("restore", "images") != text {
		t.Error("the transcript has changed")
	}
}

func TestAFileThatIsRewrittenEachTurnCostsWhatIsNewInIt(t *testing.T) {
	t.Parallel()
	const path = ".gemini/tmp/project/chats/session-2026-01-01T00-00-rewrites.json"
	m := newMachine(t, "REEL_RING_SIZE=64MiB")
	var messages []string
	var text string
	for turn := range byte(50) {
		at := fmt.Sprintf("2026-01-01T00:%02d:00Z", turn)
		messages = append(messages, fmt.Sprintf(`{"id":"m%d","timestamp":%q,"type":"user","content":%q}`, turn, at, incompressible(12_000, turn)))
		text = fmt.Sprintf(`{"sessionId":"rewrites","projectHash":"p","lastUpdated":%q,"messages":[%s]}`, at, strings.Join(messages, ","))
		m.write(path, text)
		event := map[string]string{"session_id": "rewrites", "transcript_path": m.path(path), "hook_event_name": "AfterAgent"}
		m.hook(string(must1(json.Marshal(event))), "--agent", "gemini")
	}
	m.reel("flush", "--once")
	// The archive, the events and the messages each have it once.
	if size := m.dataBytes(); size > 3*len(text) {
		t.Errorf("a file of %d bytes takes %d", len(text), size)
	}
	if m.reel("restore", "rewrites") != text {
		t.Error("the transcript has changed")
	}
}

// An expiry leaves the blocks that it rewrites loose, and so larger than they were.
func TestNoSessionExpiresForRoomThatRepackingGives(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=64MiB", "REEL_LAKE_ENABLED=false", "REEL_RETENTION_MAX_SIZE=3MiB")
	for n := range byte(4) {
		const format = `{"type":"user","sessionId":"s%d","uuid":"u%[1]d","timestamp":"202%[1]d-01-01T00:00:00Z","message":{"content":%q}}` + "\n"
		m.write(fmt.Sprintf("in/s%d.jsonl", n), fmt.Sprintf(format, n, incompressible(2_200_000, min(n, 1))))
	}
	m.reel("import", "in")
	m.reel("flush", "--once")
	if left := m.reel("sessions", "--json"); strings.Count(left, "\n") != 3 || strings.Contains(left, `"s0"`) {
		t.Errorf("these sessions are left: %.2000s", left)
	}
}
