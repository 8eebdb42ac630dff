package capture

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recording is one file and the spool that it is captured into.
type recording struct {
	t      *testing.T
	path   string
	writer *spool.Writer
}

func newRecording(t *testing.T, name string) *recording {
	sp := spool.Spool(t.TempDir())
	r, err := sp.OpenRing(ring.Options{SizeBytes: 1 << 20})
	must(t, err)
	t.Cleanup(func() { r.Close() })
	path := filepath.Join(t.TempDir(), name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	return &recording{t: t, path: path, writer: &spool.Writer{Spool: sp, Ring: r}}
}

func (r *recording) capture(content string) {
	r.t.Helper()
	must(r.t, os.WriteFile(r.path, []byte(content), 0o600))
	c := Capturer{Writer: r.writer, RehashBytes: 1 << 20}
	_, err := c.File(Request{Path: r.path})
	must(r.t, err)
}

// captureOnFullDisk captures as a hook does that could not create the checkpoint's file.
func (r *recording) captureOnFullDisk(content string) {
	r.t.Helper()
	must(r.t, os.WriteFile(r.path, []byte(content), 0o600))
	file, err := os.Open(r.path)
	must(r.t, err)
	defer file.Close()
	one := run{Capturer: &Capturer{Writer: r.writer, RehashBytes: 1 << 20}, detail: map[string]string{}}
	one.source, err = one.newSource(file, Request{Path: r.path})
	must(r.t, err)
	must(r.t, one.capture())
}

// frames describes all that the ring has, apart from the ids that are drawn at random.
func (r *recording) frames() (described []string) {
	reader := r.writer.Ring.NewReader(0)
	for {
		frame, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return described
		}
		must(r.t, err)
		e, err := codec.Decode(frame.Payload)
		must(r.t, err)
		place, _ := transcript.LocationOf(&e)
		described = append(described, fmt.Sprintf("%q %d@%d %s", e.CorrelationID, place.Generation, place.Start.Offset, e.Payload))
	}
}

func TestAFullDiskChangesNoFrame(t *testing.T) {
	const (
		one    = `{"type":"user","sessionId":"s","message":{"content":"one"}}` + "\n"
		two    = `{"type":"user","sessionId":"s","message":{"content":"two"}}` + "\n"
		call   = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t"}]}}` + "\n"
		result = `{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t"}]}}` + "\n"
		other  = `{"type":"user","sessionId":"other","message":{"content":"one"}}` + "\n"
	)
	for name, versions := range map[string][]string{
		"growing":           {one, one + two, one + two, one + two + one},
		"with a call open":  {one + call[:9], one + call, one + call, one + call + result, one + call + result + two},
		"rewritten":         {one + two, one + one, one + one + two, "", "", two},
		"empty at first":    {"", "", one, one + two},
		"another session's": {one, other, other + other},
	} {
		t.Run(name, func(t *testing.T) {
			roomy := newRecording(t, "f.jsonl")
			full := newRecording(t, "f.jsonl")
			for _, version := range versions {
				roomy.capture(version)
				full.captureOnFullDisk(version)
			}
			if !slices.Equal(full.frames(), roomy.frames()) {
				t.Errorf("got  %q\nwant %q", full.frames(), roomy.frames())
			}
		})
	}
}

const promptLine = `{"display":"hello","sessionId":"s"}` + "\n"

func TestWhoseFileAHistoryIs(t *testing.T) {
	for name, session := range map[string]string{
		"history.jsonl":                "",
		"my-history.jsonl":             "s",
		"t/tool-results/history.jsonl": "t",
	} {
		r := newRecording(t, name)
		r.capture(promptLine)
		want := []string{fmt.Sprintf("%q 1@0 %s", session, promptLine)}
		if !slices.Equal(r.frames(), want) {
			t.Errorf("%s gives %q", name, r.frames())
		}
	}
}

func TestACheckpointThatFilesAHistoryUnderASessionIsCorrected(t *testing.T) {
	r := newRecording(t, "history.jsonl")
	r.capture(promptLine)
	c := Capturer{Writer: r.writer}
	file, err := c.openCached(keyOf(r.path), os.O_RDWR)
	must(t, err)
	defer file.Close()
	state := checkpointFile{file}.load()
	state.Label = label{Session: "s", Agent: "claude", Settled: true, Named: true}
	must(t, checkpointFile{file}.save(state))

	r.capture(promptLine + promptLine)
	want := []string{`"" 1@0 ` + promptLine, fmt.Sprintf(`"" 1@%d %s`, len(promptLine), promptLine)}
	if !slices.Equal(r.frames()[1:], want) {
		t.Errorf("got %q", r.frames())
	}
}
