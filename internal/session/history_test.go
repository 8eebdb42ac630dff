package session_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
)

var ringOptions = ring.Options{SizeBytes: 4 << 20}

type fataler interface {
	Helper()
	Fatal(...any)
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func conversation(turns int) (b []byte) {
	for n := range turns {
		b = fmt.Appendf(b, `{"type":"user","sessionId":"s","message":{"content":"turn %d é"}}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t%[1]d"}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t%[1]d"}]}}
`, n)
	}
	return b
}

// history is one transcript, captured into a ring and restored from it.
type history struct {
	t         fataler
	dir, path string
	capturer  capture.Capturer
}

func newHistory(t fataler, parent string) *history {
	dir, err := os.MkdirTemp(parent, "")
	must(t, err)
	sp := spool.Spool(filepath.Join(dir, "spool"))
	r, err := sp.OpenRing(ringOptions)
	must(t, err)
	return &history{t: t, dir: dir, path: filepath.Join(dir, "s.jsonl"), capturer: capture.Capturer{Writer: &spool.Writer{Spool: sp, Ring: r}, RehashBytes: 1 << 30}}
}

func (h *history) close() {
	must(h.t, errors.Join(h.capturer.Writer.Ring.Close(), os.RemoveAll(h.dir)))
}

func (h *history) save(content []byte) capture.Result {
	must(h.t, os.WriteFile(h.path, content, 0o600))
	result, err := h.capturer.File(capture.Request{Path: h.path, Root: h.dir, Session: "s"})
	must(h.t, err)
	return result
}

// generations returns the content of each, and fails unless there is one transcript.
func (h *history) generations() (contents [][]byte) {
	view, err := store.Store(filepath.Join(h.dir, "store")).View(h.capturer.Writer.Spool)
	must(h.t, err)
	defer view.Close()
	catalog, err := session.Scan(view, "s", time.Time{})
	must(h.t, err)
	if len(catalog.Transcripts) != 1 || catalog.Transcripts[0].Path != h.path {
		h.t.Fatal("transcripts:", catalog.Transcripts)
	}
	for _, g := range catalog.Transcripts[0].Generations {
		var b bytes.Buffer
		plan := catalog.Transcripts[0].Plan(g)
		must(h.t, errors.Join(plan.Missing, catalog.WriteTo(&b, plan)))
		contents = append(contents, b.Bytes())
	}
	return contents
}

func TestAFileThatGrowsByteByByte(t *testing.T) {
	h := newHistory(t, t.TempDir())
	defer h.close()
	h.capturer.RehashBytes = 0
	whole, recorded := conversation(3), int64(0)
	for size := range len(whole) + 1 {
		recorded += h.save(whole[:size]).Bytes
		if got := h.generations(); len(got) != 1 || !bytes.Equal(got[0], whole[:size]) {
			t.Fatalf("at %d bytes: got %q", size, got)
		}
	}
	if recorded > 2*int64(len(whole)) {
		t.Errorf("recorded %d bytes of %d", recorded, len(whole))
	}
}

func TestEveryStateOfAChangingFileIsRestored(t *testing.T) {
	parent, source := t.TempDir(), conversation(20)
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t, parent)
		defer h.close()
		content := source[:rapid.IntRange(0, len(source)).Draw(t, "cut")]
		want, moves := [][]byte{content}, 0
		h.save(content)
		change := func(next []byte) {
			if !bytes.HasPrefix(next, content) {
				want = append(want, nil)
			}
			content, want[len(want)-1] = next, next
		}
		t.Repeat(map[string]func(*rapid.T){
			"grow": func(t *rapid.T) {
				from := len(content) % len(source)
				change(slices.Concat(content, source[from:rapid.IntRange(from, len(source)).Draw(t, "to")]))
			},
			"shrink": func(t *rapid.T) { change(content[:rapid.IntRange(0, len(content)).Draw(t, "size")]) },
			"drop lines": func(t *rapid.T) {
				change(content[:bytes.LastIndexByte(content[:rapid.IntRange(0, len(content)).Draw(t, "size")], '\n')+1])
			},
			"edit": func(t *rapid.T) {
				if edited := bytes.Clone(content); len(edited) > 0 {
					edited[rapid.IntRange(0, len(edited)-1).Draw(t, "at")] ^= 1
					change(edited)
				}
			},
			"move": func(t *rapid.T) {
				moves++
				path := filepath.Join(h.dir, fmt.Sprint(moves), "s.jsonl")
				must(t, errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.Rename(h.path, path)))
				h.path = path
				if h.save(content).Bytes > 0 {
					t.Fatal("a move recorded bytes again")
				}
			},
			"lose the checkpoint": func(t *rapid.T) {
				if moves > 0 {
					t.Skip("only a checkpoint knows of a move")
				}
				must(t, h.capturer.Writer.Spool.ForgetCheckpoints())
			},
			"": func(t *rapid.T) {
				h.save(content)
				if got := h.generations(); !slices.EqualFunc(got, want, bytes.Equal) {
					t.Fatalf("got %d generations, want %d, or they differ", len(got), len(want))
				}
			},
		})
	})
}

func TestARewriteSharesItsBeginning(t *testing.T) {
	h := newHistory(t, t.TempDir())
	defer h.close()
	before := conversation(1000)
	after := bytes.Replace(before, []byte("turn 750 "), []byte("edit 750 "), 1)
	h.save(before)
	if again := h.save(after).Bytes; again > int64(len(after))*35/100 || !slices.EqualFunc(h.generations(), [][]byte{before, after}, bytes.Equal) {
		t.Fatalf("recorded %d of %d bytes again", again, len(after))
	}
}

func TestACaptureThatRanOutOfTimeIsNotTakenForWhole(t *testing.T) {
	h := newHistory(t, t.TempDir())
	defer h.close()
	content := conversation(5)
	must(t, os.WriteFile(h.path, content, 0o600))
	h.capturer.Progress = func(int) error { return os.ErrDeadlineExceeded }
	h.capturer.Silent = true
	if _, err := h.capturer.File(capture.Request{Path: h.path}); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal(err)
	}
	view, err := store.Store(h.dir).View(h.capturer.Writer.Spool)
	must(t, err)
	defer view.Close()
	catalog, err := session.Scan(view, "s", time.Time{})
	must(t, err)
	if plan := catalog.Transcripts[0].Plan(catalog.Transcripts[0].Generations[0]); !errors.Is(plan.Missing, session.ErrIncomplete) {
		t.Fatal(plan.Missing)
	}
	h.capturer.Progress = nil
	before, _ := h.capturer.Writer.Spool.Backlog()
	defer func() {
		if after, _ := h.capturer.Writer.Spool.Backlog(); before.Uncaptured != 1 || after.Uncaptured != 0 {
			t.Errorf("%d notes before, %d after", before.Uncaptured, after.Uncaptured)
		}
	}()
	if rest := h.save(content).Bytes; int(rest) != len(content)-strings.Index(string(content), "\n")-1 || !bytes.Equal(h.generations()[0], content) {
		t.Fatalf("the next capture recorded %d bytes", rest)
	}
}

// Each check makes a ring and restores from it after every step, so the default hundred take a minute.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.checks", "30"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestARecordingThatWasCutShortAndRepeatedIsNoGeneration(t *testing.T) {
	whole := conversation(3)
	cutShort, repeated := newHistory(t, t.TempDir()), newHistory(t, t.TempDir())
	defer cutShort.close()
	defer repeated.close()
	must(t, os.WriteFile(repeated.path, whole, 0o600))
	request := capture.Request{Path: repeated.path, Root: repeated.dir, Session: "s"}
	cutShort.capturer.Progress = func(int) error { return os.ErrDeadlineExceeded }
	if _, err := cutShort.capturer.File(request); err == nil {
		t.Fatal("the first recording was not cut short")
	}
	repeated.save(whole)

	// The first one's frames arrive last, as from an overflow file.
	catalog := scan(t, "s", repeated, cutShort)
	if len(catalog.Transcripts) != 1 || len(catalog.Transcripts[0].Generations) != 1 {
		t.Fatalf("the transcripts are %+v", catalog.Transcripts)
	}
	if plan, _ := catalog.Transcripts[0].Latest(); contentOf(t, catalog, plan) != string(whole) {
		t.Error("the transcript is not whole")
	}
}
