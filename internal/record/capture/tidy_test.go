package capture

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func prompt(session string) string {
	return fmt.Sprintf(`{"type":"user","sessionId":%q,"message":{"content":"one"}}`+"\n", session)
}

func TestASessionCostsOneFile(t *testing.T) {
	const sessions = 400
	r := newRecording(t, "f.jsonl")
	for n := range sessions {
		r.path = filepath.Join(filepath.Dir(r.path), fmt.Sprint(n, ".jsonl"))
		r.capture(prompt(fmt.Sprint("s", n)))
	}
	if files := len(filesIn(r.writer.Spool.CheckpointDir())); files > sessions+1<<(4*listDigits) {
		t.Errorf("%d sessions have %d files", sessions, files)
	}
}

func TestTidyDropsOnlyWhatIsLongGone(t *testing.T) {
	r := newRecording(t, "f.jsonl")
	sp := r.writer.Spool
	in := func(name string) string { return filepath.Join(filepath.Dir(r.path), name+".jsonl") }
	for _, name := range []string{"old", "old-and-gone", "just-moved"} {
		r.path = in(name)
		r.capture(prompt(name))
	}
	age := func() {
		long := time.Now().Add(-staleAge - time.Hour)
		for _, path := range filesIn(sp.CheckpointDir()) {
			must(t, os.Chtimes(path, long, long))
		}
	}
	age()
	must(t, os.Remove(in("old-and-gone")))
	must(t, Tidy(sp))
	age()
	must(t, os.Remove(in("just-moved")))
	// The first release had a list for each key.
	lists, _ := filepath.Glob(filepath.Join(sp.CheckpointDir(), "*"+pathsSuffix))
	for i, list := range lists {
		must(t, os.Rename(list, filepath.Join(sp.CheckpointDir(), keyOf(fmt.Sprint(i))+pathsSuffix)))
	}

	must(t, Tidy(sp))
	var kept []string
	for request := range Captured(sp) {
		kept = append(kept, request.Path)
	}
	slices.Sort(kept)
	if want := []string{in("just-moved"), in("old")}; !slices.Equal(kept, want) {
		t.Errorf("%q were kept", kept)
	}
	for _, path := range filesIn(sp.CheckpointDir()) {
		if listsAny(path, []string{in("old-and-gone")}) {
			t.Errorf("%s still names the file", path)
		}
	}
	before := loadCheckpoint(filepath.Join(sp.CheckpointDir(), keyOf(in("just-moved"))))
	r.path = in("moved-here")
	r.capture(prompt("just-moved"))
	if after := loadCheckpoint(filepath.Join(sp.CheckpointDir(), keyOf(r.path))); after.Transcript != before.Transcript {
		t.Error("a file that moved got a new id")
	}
}
