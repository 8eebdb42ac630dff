package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/ring"
)

func (m *machine) wantEvents(want string) {
	m.t.Helper()
	stdout, _, _ := m.try("replay", "--json")
	var got []string
	for _, e := range decodeLines[event](m.t, stdout) {
		got = append(got, fmt.Sprint(e.Seq, e.Event))
	}
	if strings.Join(got, " ") != want {
		m.t.Fatalf("the events are %v, want %s", got, want)
	}
}

func patch(t *testing.T, path string, change func(content []byte)) {
	content, err := os.ReadFile(path)
	must(t, err)
	change(content)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	_, err = file.Write(content)
	must(t, errors.Join(err, file.Close()))
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	if !inMountNamespace(t) {
		return
	}
	m := newMachine(t)
	must(t, errors.Join(os.Mkdir(m.path("home"), 0o700), exec.Command("mount", "-t", "tmpfs", "-o", "size=1m", "none", m.path("home")).Run()))
	defer func() { must(t, exec.Command("umount", m.path("home")).Run()) }()
	send := func(name string, sizeBytes int) {
		m.hook(fmt.Sprintf(`{"hook_event_name":%q,"pad":%q}`, name, strings.Repeat("x", sizeBytes)))
	}

	// The default ring does not fit, and no part of it is left behind.
	send("NoRing", 0)
	m.fails("no space left", "emit", "Refused")
	m.env = append(m.env, "REEL_RING_SIZE=64KiB")
	m.reel("flush", "--once")

	// The ring's blocks are its own, so it goes on taking frames.
	if err := os.WriteFile(m.path("home/ballast"), make([]byte, 1<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal("the disk is not full:", err)
	}
	m.write("noise", string(must1(os.ReadFile(os.Args[0]))[1<<20:][:25_000]))
	m.reel("emit", "Synced", "--sync", "--payload", "noise")
	send("Hot", 25_000)
	send("Dropped", 25_000)
	m.fails("no space left", "flush", "--once")
	m.fails("dropped 1 event (disk-full)", "status")
	m.wantEvents("1NoRing 2Synced 3Hot")

	must(t, os.Remove(m.path("home/ballast")))
	send("Later", 25_000)
	m.reel("flush", "--once")
	m.reel("verify")
	must(t, os.Remove(m.path("home/spool/ring")))
	m.wantEvents("1NoRing 2Synced 3Hot 4Later")
}

func must1[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFiftyProcessesCreateOneRing(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=1MiB")
	var wg sync.WaitGroup
	for n := range 50 {
		wg.Go(func() { m.hook(fmt.Sprintf(`{"n":%d}`, n)) })
	}
	wg.Wait()
	m.env = append(m.env, "REEL_RING_SIZE=2MiB")
	m.reel("emit", "Resized")
	if events := m.events(); len(events) != 51 || events[50].Seq != 51 || len(m.glob("home/spool/.*")) > 0 || !m.statusHas("keeps the size it was made with")() {
		t.Fatal(len(events), m.reel("status"))
	}
}

func TestTheRingIsHarmedUnderLiveProcesses(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(m *machine, path string) error{
		"truncated": func(_ *machine, path string) error { return os.Truncate(path, 16384) },
		"deleted":   func(_ *machine, path string) error { return os.Remove(path) },
		"replaced": func(m *machine, path string) error {
			m.reel("--home", "other", "flush", "--once")
			return os.Rename(m.path("other/spool/ring"), path)
		},
		"rewound": func(m *machine, path string) error {
			backup, err := os.ReadFile(m.path("backup"))
			patch(t, path, func(content []byte) { copy(content, backup) })
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "REEL_RING_SIZE=64KiB")
			m.fails("nothing is recorded", "doctor") // it makes the ring
			m.write("backup", string(must1(os.ReadFile(m.path("home/spool/ring")))))
			flusher, writer := m.start("flush"), m.command("reel", "emit", "Before", "--lines", "--alarm-immediate")
			var said strings.Builder
			writer.Stdout, writer.Stderr = &said, &said
			lines := must1(writer.StdinPipe())
			must(t, writer.Start())
			fmt.Fprintln(lines, "first")
			m.eventually("the first line", m.statusHas(`"first_seq":2`))
			m.reel("flush", "--once")

			must(t, harm(m, m.path("home/spool/ring")))
			if name != "rewound" { // in the same file, an append is as good as any other
				fmt.Fprintln(lines, "never acknowledged")
			}
			lines.Close()
			_ = writer.Wait()
			if !strings.HasPrefix(said.String(), "1\n") || name != "rewound" && !strings.Contains(said.String(), "1\nreel: ") {
				t.Errorf("the writer said %q", said.String())
			}
			m.hook(`{"hook_event_name":"After"}`)
			if name == "truncated" {
				m.fails(`run "reel recover"`, "status")
				m.reel("recover")
			}
			m.eventually("the flusher back at work", func() bool {
				archived, _, _ := m.try("verify")
				return len(m.glob("home/spool/overflow/*")) == 0 && strings.HasPrefix(archived, "OK: ") &&
					strings.Contains(archived, " 0 in the ring and 0 in overflow")
			})
			must(t, errors.Join(flusher.Process.Signal(syscall.SIGTERM), flusher.Wait()))
			if got := m.reel("replay", "--json"); strings.Count(got, "first") != 1 || len(m.events("--event", "After")) != 1 {
				t.Fatal(got)
			}
		})
	}
}

func TestRecoverSalvagesWhatIsBehindADamagedHeader(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(header []byte){
		"the magic":        func(h []byte) { h[0] ^= 1 },
		"the log's id":     func(h []byte) { h[30] ^= 1 },
		"the spare copy":   func(h []byte) { h[8192+30] ^= 1 },
		"the tail":         func(h []byte) { h[4096+17] ^= 1 },
		"the head":         func(h []byte) { h[4096+65] ^= 1 },
		"a flag":           func(h []byte) { h[4096+261] ^= 1 },
		"the whole header": func(h []byte) { clear(h[:16384]) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "REEL_RING_SIZE=64KiB")
			m.write("lines", strings.Repeat(strings.Repeat("x", 3000)+"\n", 100))
			m.reel("emit", "Line", "--lines", "--payload", "lines")
			want, path := m.reel("replay", "--json"), m.path("home/spool/ring")
			if !strings.Contains(m.reel("recover"), "Nothing was changed") || m.statusHas(`"lag":0`)() {
				t.Fatal("the ring should be sound, and have frames of its own")
			}
			patch(t, path, harm)
			damaged := must1(os.ReadFile(path))
			m.fails(path+`: ring header is damaged; run "reel recover"`, "verify")
			m.hook(`{"hook_event_name":"Meanwhile"}`)
			m.reel("recover")
			m.reel("verify")
			m.reel("status")
			if got := m.reel("replay", "--json"); !strings.HasPrefix(got, want) || strings.Count(got, "\n") != 101 || m.reel("emit", "Next") != "102\n" {
				t.Errorf("%d events after recovery", strings.Count(got, "\n"))
			}
			if kept := must1(os.ReadFile(m.glob("home/spool/ring.recovered-*")[0])); !bytes.Equal(kept, damaged) && name != "the spare copy" && name != "a flag" {
				t.Error("the damaged file was not kept as it was")
			}
		})
	}
}

func TestAFlippedByteInACursorLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	for _, offsets := range [][]int{{41}, {4096 + 41}, {41, 4096 + 41}} {
		m := newMachine(t)
		m.reel("emit", "One")
		m.reel("flush", "--once")
		m.reel("emit", "Two")
		patch(t, m.path("home/spool/ring.archive.cursor"), func(content []byte) {
			for _, at := range offsets {
				content[at] ^= 1
			}
		})
		m.fails("ring.archive.cursor: cursor is damaged", "verify")
		m.reel("flush", "--once")
		m.reel("verify")
		m.wantEvents("1One 2Two")
	}
}

func TestAFrameThatIsNoEventBlocksNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.reel("emit", "Before")
	r := must1(ring.Open(m.path("home/spool/ring"), ring.Options{}))
	defer r.Close()
	must1(r.AppendBatch([][]byte{[]byte("\xff\xff\xff\x7fREV1 not a table"), []byte("REELSTUB1 ../../../etc/passwd.0"), []byte("REELSTUB1 " + strings.Repeat("0", 32) + ".0")}))
	m.reel("emit", "After")
	m.reel("flush", "--once")
	m.wantEvents("1Before 2Undecodable 3Undecodable 4Tombstone 5After")
	m.fails("lost 3 frames", "status")
	if !strings.Contains(m.events("--from", "2")[0].bytes(), "not a table") {
		t.Error("its bytes were not kept")
	}
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	raise := func(versionAt, sumAt int) func([]byte) {
		return func(b []byte) { b[versionAt]++; binary.LittleEndian.PutUint64(b[sumAt:], xxhash.Sum64(b[:sumAt])) }
	}
	for pattern, change := range map[string]func([]byte){
		"home/spool/ring":                raise(8, 40),
		"home/spool/ring.archive.cursor": raise(8, 48),
		"home/store/logs/*.json":         func(b []byte) { b[bytes.IndexByte(b, '1')]++ },
		"home/spool/overflow/*.frames":   func(b []byte) { b[7]++ },
	} {
		m := newMachine(t, "REEL_RING_SIZE=64KiB")
		m.reel("flush", "--once")
		m.hook(strings.Repeat("x", 50_000))
		path := m.glob(pattern)[0]
		patch(t, path, change)
		before := must1(os.ReadFile(path))
		m.fails("newer format", "flush", "--once")
		m.try("recover")
		if after := must1(os.ReadFile(path)); !bytes.Equal(before, after) {
			t.Errorf("%s was changed", pattern)
		}
	}
}

// snapshot describes every file below dir.
func snapshot(dir string) (files string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			info := must1(entry.Info())
			files += fmt.Sprintln(path, info.Size(), info.ModTime(), string(must1(os.ReadFile(path))))
		}
		return nil
	})
	return files
}

func TestAHostileSpoolReachesNothingElse(t *testing.T) {
	t.Parallel()
	const id = "0123456789abcdef0123456789abcdef"
	names := []string{
		"ring", "ring.archive.cursor", "ring.x.cursor", "flusher.lock", "store", "archive.error", "archive.nudge", "overflow", "checkpoints",
		"dropped", "uncaptured", "overflow/" + id + ".frames", "uncaptured/note", ".reel-tmp-old", "overflow.tally", "overflow.full", "log-id",
	}
	recorded := newMachine(t, "REEL_RING_SIZE=64KiB")
	// The host's files are real ones, so that a link that was followed would be read.
	recorded.hook("the host's secret", "--home", "host")
	recorded.hook("the host's secret", "--home", "host", "--overflow")
	must(t, os.Rename(recorded.glob("host/spool/overflow/*")[0], recorded.path("host/"+id+".frames")))
	recorded.hook(`{"hook_event_name":"Inside"}`, "--home", "sandbox")
	recorded.reel("emit", "Own")
	for kind, plant := range map[string]func(m *machine, path string) error{
		"a link to a file":   func(m *machine, path string) error { return os.Symlink(m.path("host/"+id+".frames"), path) },
		"a link to a ring":   func(m *machine, path string) error { return os.Symlink(m.path("host/spool/ring"), path) },
		"a link to a folder": func(m *machine, path string) error { return os.Symlink(m.path("host"), path) },
		"a link to nothing":  func(m *machine, path string) error { return os.Symlink(m.path("host/new"), path) },
		"a pipe":             func(_ *machine, path string) error { return syscall.Mkfifo(path, 0o600) },
		"a huge file": func(_ *machine, path string) error {
			return errors.Join(os.WriteFile(path, []byte("REELOVF1"), 0o600), os.Truncate(path, 1<<40))
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			for _, name := range names {
				m := newMachine(t, "REEL_RING_SIZE=64KiB", "REEL_FLUSH_SPOOLS=../sandbox/spool", noLake)
				must(t, os.CopyFS(m.dir, os.DirFS(recorded.dir)))
				path, before := m.path("sandbox/spool/"+name), snapshot(m.path("host"))
				must(t, errors.Join(os.RemoveAll(path), os.MkdirAll(filepath.Dir(path), 0o700), plant(m, path)))
				said := ""
				for _, command := range [][]string{{"flush", "--once"}, {"flush", "--deadline", "100ms"}, {"status"}, {"verify"}, {"recover", "--spool", "sandbox/spool"}, {"replay", "--json"}} {
					stdout, stderr, status := m.try(command...)
					said += stdout + stderr
					if status > 1 || status < 0 {
						t.Errorf("%s: %v ended with %d: %s", name, command, status, stderr)
					}
				}
				if strings.Contains(said, "secret") || snapshot(m.path("host")) != before {
					t.Errorf("%s led to the host's files: %s", name, said)
				}
				if !strings.Contains(said, `"event":"Own"`) || !strings.Contains(said, `"event":"Inside"`) && !strings.Contains(said, path) {
					t.Errorf("%s cost an event, with no word of why: %s", name, said)
				}
			}
		})
	}
}

func TestRecordedPathsStayInsideTheRestoreFolder(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("host/secret.jsonl", "{\"secret\":1}\n")
	m.write("in/ids.jsonl", "{\"sessionId\":\"../../x\"}\n")
	must(t, errors.Join(os.Symlink("../host", m.path("in/folder")), os.Symlink("../host/secret.jsonl", m.path("in/link.jsonl")), syscall.Mkfifo(m.path("in/pipe.jsonl"), 0o600)))
	m.write("in/a-huge.jsonl", "")
	must(t, os.Truncate(m.path("in/a-huge.jsonl"), 1<<40))
	m.fails("over 1 GiB of holes", "import", "in")
	paths := []string{"../../escaped", m.path("host/secret.jsonl"), "/", "", "a\x00/../../../b", "/link/through", "/\x1b[2J"}
	m.appendEvents(len(paths), func(n int) codec.Event {
		return codec.Event{Scope: "transcript", Name: "Transcript", CorrelationID: "evil", Payload: []byte("planted"), Detail: map[string]string{
			"transcript": fmt.Sprint("../", n), "offset": "0", "prefix": "0", "generation": "1", "path": paths[n], "root": "../..",
		}}
	})
	must(t, errors.Join(os.MkdirAll(m.path("deep/out"), 0o700), os.Symlink("../../host", m.path("deep/out/link"))))
	before := snapshot(m.path("host"))
	stdout, stderr, _ := m.try("restore", "--all", "--to", "deep/out")
	listing := m.reel("restore", "--all", "--list") + m.reel("sessions") + m.reel("replay")
	if snapshot(m.path("host")) != before || len(m.glob("deep/*")) != 1 || len(m.glob("escaped")) > 0 || !strings.Contains(stdout, "Restored 7 files") {
		t.Errorf("something was written outside, or not inside: %s%s", stdout, stderr)
	}
	if strings.Contains(listing, `"secret"`) || strings.Contains(listing+stdout+stderr, "\x1b") || m.reel("restore", "../../x") == "" {
		t.Error("a link was followed, or an escape reached the terminal")
	}
}

func TestDeepJSONAndLargeDetail(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	deep := strings.Repeat(`{"message":{"content":[`, 300_000) + strings.Repeat("]}}", 300_000)
	m.write("deep.jsonl", deep+"\n"+deep)
	m.hook(`{"hook_event_name":"Deep","a":` + deep + "}")
	m.reel("import", "deep.jsonl")
	if m.reel("restore", "deep") != deep+"\n"+deep || len(m.events("--event", "Unparsed")) != 1 {
		t.Error("deep JSON was not kept")
	}
	arguments := []string{"emit", "Large"}
	for n := range 11 {
		arguments = append(arguments, "--detail", fmt.Sprint(n, "=", strings.Repeat("x", 100_000)))
	}
	m.fails("over the limit of 1 MiB", arguments...)
}
