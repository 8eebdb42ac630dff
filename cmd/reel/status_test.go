package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/internal/testserver"
)

// workingHome has hooks, a followed folder, a lake and a bucket, and has recorded through all of them.
func workingHome(f *fleet) *machine {
	m := f.configured("REEL_FLUSH_IDLE=50ms")
	m.withOwnPrograms("bin")
	m.configure(f.uploadTable("reel", f.recipient))
	m.writeOld("claude/projects/-w/s.jsonl", said("s", "/w", noise(0, 30_000), hoursAgo(2)))
	m.reel("install", "claude")
	m.hookEvent("s", "UserPromptSubmit", `"prompt":"hello"`)
	m.reel("flush", "--once")
	m.reel("status")
	return m
}

func (m *machine) replaceIn(name, old, fresh string) {
	m.write(name, strings.Replace(m.read(name), old, fresh, 1))
}

type breakage struct {
	harm func(*fleet, *machine)
	// cause is in what the command says. The command is status, unless only the doctor can know.
	cause      string
	onlyDoctor bool
	// byHand does what the remedy says in words. Otherwise its commands are run.
	byHand func(*fleet, *machine)
}

func breakages() map[string]breakage {
	const config = "home/config.toml"
	return map[string]breakage{
		"the hooks are removed": {harm: func(_ *fleet, m *machine) { m.write("claude/settings.json", "{}") }, cause: "no longer has Reel's hooks"},
		"a hook is removed": {
			harm: func(_ *fleet, m *machine) { m.replaceIn("claude/settings.json", "PreCompact", "Other") }, cause: "lacks Reel's hooks for PreCompact",
		},
		"the agent's settings do not parse": {
			harm: func(_ *fleet, m *machine) { m.write("claude/settings.json", "{") }, cause: "cannot read its hooks",
			byHand: func(_ *fleet, m *machine) { m.remove("claude/settings.json"); m.reel("install", "claude") },
		},
		"hooks are turned off": {
			harm:  func(_ *fleet, m *machine) { m.replaceIn("claude/settings.json", "{", `{"disableAllHooks":true,`) },
			cause: "disableAllHooks", byHand: func(_ *fleet, m *machine) { m.replaceIn("claude/settings.json", `"disableAllHooks":true,`, "") },
		},
		"reel-hook is gone": {
			harm: func(_ *fleet, m *machine) { m.remove("bin/reel-hook") }, cause: "the hook of Claude Code does not work",
			byHand: func(_ *fleet, m *machine) { must(m.t, os.Link(programs+"/reel-hook", m.path("bin/reel-hook"))) },
		},
		"the hooks are silent": {
			harm: func(_ *fleet, m *machine) {
				m.env = append(m.env, "REEL_DOCTOR_GRACE=1ms")
				m.write("claude/projects/-w/t.jsonl", said("t", "/w", "hello", time.Now()))
				m.reel("flush", "--once")
			},
			cause: "its hooks were silent", onlyDoctor: true,
			byHand: func(_ *fleet, m *machine) {
				m.hook(`{"hook_event_name":"Stop","session_id":"t","cwd":"/w"}`, "--agent", "claude")
			},
		},
		"the install's record is damaged": {
			harm: func(_ *fleet, m *machine) {
				must(m.t, os.WriteFile(m.glob("home/installs/*.json")[0], []byte("{"), 0o600))
			},
			cause: "is damaged; delete it",
			byHand: func(_ *fleet, m *machine) {
				must(m.t, os.Remove(m.glob("home/installs/*.json")[0]))
				m.reel("install", "claude")
			},
		},
		"a transcript is not captured": {
			harm: func(_ *fleet, m *machine) {
				m.writeOld("claude/projects/-w/t.jsonl", said("t", "/w", "hello", hoursAgo(2)))
			},
			cause: "that nothing captured", onlyDoctor: true,
		},
		"a hook could not finish a transcript": {
			harm: func(_ *fleet, m *machine) {
				must(m.t, os.MkdirAll(m.path("gone.jsonl"), 0o700))
				m.send("Stop", "gone")
				m.remove("gone.jsonl")
			},
			cause: "did not finish 1 transcript", byHand: func(_ *fleet, m *machine) { m.reel("doctor", "--accept-loss") },
		},
		"a project's folder is a link": {
			harm: func(_ *fleet, m *machine) {
				m.writeOld("elsewhere/t.jsonl", said("t", "/t", "hello", hoursAgo(2)))
				must(m.t, os.Symlink(m.path("elsewhere"), m.path("claude/projects/-t")))
			},
			cause: "is a link to transcripts", onlyDoctor: true,
		},
		"a setting is mistyped": {
			harm: func(_ *fleet, m *machine) { m.replaceIn(config, "recipients", "recipents") }, cause: `unknown setting "upload.recipents"`,
			byHand: func(_ *fleet, m *machine) { m.replaceIn(config, "recipents", "recipients") },
		},
		"hooks drop events over a mistyped exclusion": {
			harm: func(_ *fleet, m *machine) {
				m.replaceIn(config, "[upload]", "exclude = ['/x']\n[upload]")
				m.hookEvent("s", "Stop", `"cwd":"/w"`)
				m.replaceIn(config, "exclude = ['/x']\n", "")
			},
			cause: "dropped 1 event (bad-settings)",
		},
		"an exclusion names no folder": {
			harm: func(_ *fleet, m *machine) { m.replaceIn(config, "[upload]", "record.exclude = ['~/x']\n[upload]") }, cause: "names no folder",
			byHand: func(_ *fleet, m *machine) { m.write("x/file", "") },
		},
		"the settings are deleted": {harm: func(_ *fleet, m *machine) { m.remove(config) }, cause: "config.toml is missing"},
		"the memory of the exclusions is damaged": {
			harm: func(_ *fleet, m *machine) {
				m.replaceIn(config, "[upload]", "record.exclude = ['~/bin']\n[upload]")
				m.write("home/excluded.json", "{")
			},
			cause: "excluded.json is damaged", byHand: func(_ *fleet, m *machine) { m.remove("home/excluded.json") },
		},
		"a recipient is no key": {
			harm: func(f *fleet, m *machine) { m.replaceIn(config, f.recipient, "age1bad") }, cause: "is not an age public key",
			byHand: func(f *fleet, m *machine) { m.replaceIn(config, "age1bad", f.recipient) },
		},
		"the upload has no recipients": {
			harm: func(_ *fleet, m *machine) { m.replaceIn(config, "recipients", "# recipients") }, cause: "has no recipients",
			byHand: func(_ *fleet, m *machine) { m.replaceIn(config, "# recipients", "recipients") },
		},
		"Loki is not at its address": {
			harm: func(_ *fleet, m *machine) {
				closed := httptest.NewServer(nil)
				closed.Close()
				m.configure(m.read(config), fmt.Sprintf("[loki]\nurl = %q", closed.URL))
			},
			cause: "a push to Loki would fail", onlyDoctor: true,
			byHand: func(_ *fleet, m *machine) {
				others, _, _ := strings.Cut(m.read(config), "[loki]")
				m.configure(others, lokiTable(testserver.StartLoki(m.t)))
			},
		},
		"the flusher is of an earlier release": namelessFlusher(),
		"the spool names a store that is gone": {
			harm:  func(_ *fleet, m *machine) { m.remove("home/store"); m.remove("home/spool/store.place") },
			cause: "nothing is being archived",
			byHand: func(f *fleet, m *machine) {
				m.remove("home/spool/store")
				m.reel("pull", "-i", f.key)
			},
		},
		"the ring's header is damaged": {
			harm: func(_ *fleet, m *machine) { flip(m.t, m.path("home/spool/ring"), "REELRING") }, cause: "ring header is damaged",
		},
		"the ring's spare header is damaged": {
			harm:  func(_ *fleet, m *machine) { patch(m.t, m.path("home/spool/ring"), func(b []byte) { b[8192]++ }) },
			cause: "ring header is damaged", onlyDoctor: true,
		},
		"a frame in the ring is damaged": {
			harm:  func(_ *fleet, m *machine) { m.reel("emit", "Unique"); flip(m.t, m.path("home/spool/ring"), "Unique") },
			cause: "is damaged", onlyDoctor: true,
		},
		"a cursor is damaged": {
			harm: func(_ *fleet, m *machine) {
				patch(m.t, m.path("home/spool/ring.archive.cursor"), func(b []byte) { b[41]++; b[4096+41]++ })
			},
			cause: "cursor is damaged",
		},
		"an overflow file is damaged": {
			harm: func(_ *fleet, m *machine) {
				m.hook(`{"hook_event_name":"Unique"}`, "--overflow")
				flip(m.t, m.glob("home/spool/overflow/*")[0], "Unique")
				m.try("flush", "--once")
			},
			cause: "set aside, and may hold frames",
		},
		"a block is damaged": {harm: func(_ *fleet, m *machine) { m.zeroPage(2) }, cause: "is damaged", onlyDoctor: true},
		"a segment is gone":  {harm: func(_ *fleet, m *machine) { must(m.t, os.Remove(m.segment())) }, cause: "has lost 2 frames"},
		"the lake is destroyed": {
			harm:  func(_ *fleet, m *machine) { m.write("home/store/lake/catalog.sqlite", "x") },
			cause: "lake cannot be read", onlyDoctor: true, byHand: func(_ *fleet, m *machine) { m.reel("lake", "rebuild") },
		},
		"the bucket refuses": {
			harm: func(f *fleet, m *machine) {
				f.SetFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusForbidden) })
				m.reel("emit", "Event")
				m.try("flush", "--once")
				f.SetFault(nil)
			},
			cause: "access denied",
		},
		"an object is gone": {harm: func(f *fleet, _ *machine) { f.Delete(f.Keys()[0]) }, cause: "was uploaded and is gone", onlyDoctor: true},
		"an object and its frames are gone": {
			harm: func(f *fleet, m *machine) {
				f.Delete(f.Keys()[0])
				m.remove("home/store/lake")
				m.remove("claude/projects")
				m.zeroPage(2)
				m.try("doctor", "--fix")
			},
			cause: "has lost",
		},
		"the flusher is stopped": {
			harm: func(_ *fleet, m *machine) {
				flusher := m.start("flush")
				m.eventually("the flusher's socket", func() bool { return len(m.glob("home/spool/rpc.sock")) == 1 })
				must(m.t, flusher.Process.Signal(syscall.SIGSTOP))
			},
			cause: "is stalled",
		},
	}
}

// namelessFlusher holds the lock as the first release's did, with nothing in it.
func namelessFlusher() breakage {
	var lock *os.File
	return breakage{
		harm: func(_ *fleet, m *machine) {
			lock = must1(os.Open(m.path("home/spool/flusher.lock")))
			must(m.t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
		},
		cause:  "end that process",
		byHand: func(*fleet, *machine) { lock.Close() },
	}
}

func TestEveryBreakageIsNamedAndItsRemedyClearsIt(t *testing.T) {
	t.Parallel()
	for name, b := range breakages() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t)
			m := workingHome(f)
			b.harm(f, m)
			command := "status"
			if b.onlyDoctor {
				command = "doctor"
			}
			stdout, stderr, status := m.try(command)
			_, remedy, named := strings.Cut(stdout, b.cause)
			if status != 1 || !named {
				t.Fatalf("%s exits %d, and should say %q: %s%s", command, status, b.cause, stdout, stderr)
			}
			if b.byHand != nil {
				b.byHand(f, m)
			} else {
				remedy, _, _ = strings.Cut(remedy, "\n")
				m.followAdvice(remedy)
			}
			m.reel("doctor")
			m.reel("status")
		})
	}
}

type statusObject struct {
	LastHook *time.Time `json:"last_hook"`
	LogFile  string     `json:"log_file"`
	Disk     struct{ Total, Archive, Lake, Spool, Other int64 }
}

func (m *machine) status() (s statusObject) {
	stdout, _, _ := m.try("status", "--json")
	must(m.t, json.Unmarshal([]byte(stdout), &s))
	return s
}

func TestStatusSaysWhenAHookWasLastHeard(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=1MiB")
	m.reel("emit", "NoHook")
	if heard := m.status().LastHook; heard != nil {
		t.Fatal(heard)
	}
	before := time.Now()
	m.hookEvent("s", "Stop", `"cwd":"/w"`)
	hot := m.status().LastHook
	m.write("lines", strings.Repeat("line\n", 2000))
	m.reel("emit", "Line", "--lines", "--payload", "lines")
	m.reel("flush", "--once")
	if archived := m.status().LastHook; hot == nil || archived == nil || hot.Before(before) || !archived.Equal(*hot) {
		t.Error(hot, archived)
	}
}

func TestStatusCountsTheWholeHome(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=1MiB")
	m.importHistory()
	m.reel("flush", "--once")
	disk := m.status().Disk
	var kibibytes int64
	_, err := fmt.Sscan(string(must1(exec.Command("du", "-sk", m.path("home")).Output())), &kibibytes)
	must(t, err)
	if disk.Total>>10 != kibibytes || min(disk.Archive, disk.Lake, disk.Spool, disk.Other) == 0 || disk.Archive+disk.Lake+disk.Spool+disk.Other != disk.Total {
		t.Errorf("du says %d KiB, and status %+v", kibibytes, disk)
	}
}

func TestAnEmptyPrefixIsAFailure(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.machine().fails("there are no logs under s3://bucket/reel/", "doctor", "--bucket")
	f.machine().fails("there are no logs under s3://bucket/reel/", "pull", "-i", f.key)
}

func TestAHookDuringAnImportGetsAFlusher(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	m := f.machine("REEL_RING_SIZE=64KiB")
	m.reel("emit", "First")
	m.reel("flush", "--once")
	// An import cannot get past the archive's folder while that is locked, and has the spool's lock meanwhile.
	m.reel("emit", "Second")
	folder := must1(os.Open(m.glob("home/store/archive/*")[0]))
	defer folder.Close()
	must(t, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))
	m.write("s.jsonl", "{}\n")
	importer := m.start("import", "s.jsonl")
	m.eventually("the import's lock", func() bool { return strings.HasPrefix(m.read("home/spool/flusher.lock"), "command") })
	if !m.statusHas(`"flusher_running":false`)() {
		t.Error("status takes the import for a flusher")
	}
	m.hook(`{"hook_event_name":"SessionStart","session_id":"s"}`, "--flush")
	folder.Close()
	must(t, importer.Wait())
	m.eventually("the upload", func() bool { return strings.Contains(f.opens("reel", f.key), "SessionStart") })
	m.awaitNoFlusher()
}

func TestAFlushersWarningsReachACappedLog(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=64KiB", "REEL_FLUSH_IDLE=200ms")
	m.reel("emit", "First")
	m.reel("flush", "--once")
	m.write("home/store/flusher.log", strings.Repeat("x", 1<<20))
	m.hook(`{"hook_event_name":"Unique"}`, "--overflow")
	flip(t, m.glob("home/spool/overflow/*")[0], "Unique")
	m.hook(`{"hook_event_name":"Stop"}`, "--drain", "20s")
	m.awaitNoFlusher()
	if log := m.read("home/store/flusher.log"); !strings.Contains(log, "level=WARN") || !strings.Contains(log, "overflow file is damaged") || len(log) > 1000 {
		t.Errorf("the log has %.1000s", log)
	}
	m.fails("warnings are in "+m.status().LogFile, "doctor")
}

func TestTheDoctorSamplesTheBucket(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	m := f.machine()
	m.appendEvents(32*100, func(n int) codec.Event { // an object names at most 32 sessions
		return codec.Event{Time: time.Now(), Scope: "hook", Name: "SessionEnd", CorrelationID: fmt.Sprint(n % 64)}
	})
	m.reel("flush", "--once", "--only", "archive", "--only", "upload")
	var requests atomic.Int32
	f.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		requests.Add(1)
		next.ServeHTTP(w, r)
	})
	if got := m.reel("doctor"); !strings.Contains(got, "100 objects") || requests.Load() > 30 {
		t.Errorf("%d requests for: %s", requests.Load(), got)
	}
}
