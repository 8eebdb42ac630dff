package crash

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A fault is a deliberate mistake, built into a copy of the programs, that a run must catch.
type fault struct {
	name, file, right, wrong string
	// symptom matches how it shows, so that a failure of the harness itself does not count.
	symptom string
	run     func(t *testing.T, programs string) error
}

func underPowerCuts(t *testing.T, programs string) error {
	_, _, err := lives(10_000, (&powerRun{rig: newRig(t, programs, true), tracer: newTracer(t, true)}).live)
	return err
}

func underKills(t *testing.T, programs string) error {
	_, _, err := lives(10_000, newKillRun(t, programs).live)
	return err
}

func withAStoppedWriter(t *testing.T, programs string) error {
	_, _, err := lives(6, newKillRun(t, programs).stopWriter)
	return err
}

func underFailures(t *testing.T, programs string) error {
	return (&failureRun{rig: newRig(t, programs, true), tracer: newTracer(t, false), failed: map[string]int{}}).sweep(1)
}

func duringHealing(t *testing.T, programs string) error {
	_, _, err := lives(10_000, (&powerRun{rig: newRig(t, programs, true), tracer: newTracer(t, true)}).heal)
	return err
}

func duringChanges(t *testing.T, programs string) error {
	_, _, err := lives(200, (&powerRun{rig: newRig(t, programs, true), tracer: newTracer(t, true)}).changeSettings)
	return err
}

var faults = []fault{
	{"space is released before the archive is synced", "flush/archive/writer.go", "if err := s.file.Sync(); err != nil {", "if err := error(nil); err != nil {", `: damaged|: missing`, underPowerCuts},
	{"recovery does not check payloads", "ring/recover.go", "if xxhash.Sum64(payload) != h.sum {", "if false {", `is damaged|are damaged|Tombstone`, underPowerCuts},
	{"a published file's name is not synced", "ring/durable/durable.go", "return SyncDir(dir)\n", "return nil\n", `acknowledged|missing|Tombstone|store/lake|another store|of log 2|transcript`, underPowerCuts},
	{"a checkpoint is trusted after a power cut", "ring/stats.go", "return honored && err == nil", "return true", `transcript|restore`, underPowerCuts},
	{"an overflow file is deleted before the ring is synced", "internal/daemon/overflow.go", "err := s.ring.Sync()", "err := error(nil)", `acknowledged|transcript|restore`, underPowerCuts},
	{"each frame of a batch is committed alone", "ring/append.go", "at = h.after(at)\n", "at = h.after(at)\nr.state.tail.store(r.area.salt, at)\ntime.Sleep(time.Microsecond)\n", `splits a batch`, underKills},
	{"a live writer's lock is forced", "ring/lock.go", "return probe.Type != unix.F_UNLCK, err", "return false, err", `lock was taken`, withAStoppedWriter},
	{"an overflow file that is already logged is taken again", "internal/daemon/overflow.go", "if n < in.next[id] {", "if false {", `held twice`, underFailures},
	{"a segment is replaced before its successor is synced", "ring/durable/replace.go", "err = temp.Sync()", "err = nil", `has lost|damaged|missing|Tombstone|acknowledged|transcript`, duringHealing},
	{"an object is sent without a look at the settings", "flush/upload/sink.go", "if s.options.Confirm != nil {", "if false {", `key that had been replaced`, duringChanges},
}

// A short run only checks that each fault still applies to the source.
func TestTheHarnessCatchesDeliberateFaults(t *testing.T) {
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			path, _ := filepath.Abs("../../" + f.file)
			source, err := os.ReadFile(path)
			if err != nil || strings.Count(string(source), f.right) != 1 {
				t.Fatalf("%s does not have %q once: %v", f.file, f.right, err)
			}
			if !*long {
				return
			}
			dir := t.TempDir()
			overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{path: dir + "/faulty.go"}})
			if err := errors.Join(os.WriteFile(dir+"/faulty.go", []byte(strings.Replace(string(source), f.right, f.wrong, 1)), 0o600),
				os.WriteFile(dir+"/overlay.json", overlay, 0o600), build(dir, "-overlay", dir+"/overlay.json")); err != nil {
				t.Fatal(err)
			}
			caught := f.run(t, dir)
			if caught == nil || !regexp.MustCompile(f.symptom).MatchString(caught.Error()) {
				t.Fatal("it was not caught:", caught)
			}
			t.Logf("caught %.250s", strings.Join(strings.Fields(caught.Error()), " "))
		})
	}
}
