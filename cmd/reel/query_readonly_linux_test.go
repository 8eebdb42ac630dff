package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const eventNamesQuery = "SELECT string_agg(event, '' ORDER BY seq) AS names FROM events"

// backup is a machine whose home can no longer be written.
type backup struct {
	*machine
	process *syscall.SysProcAttr
}

// withoutWritePermission takes the permission from the home's files, and from its
// folders too if asked. Root would ignore that, so root's programs run as another user.
func withoutWritePermission(m *machine, folders bool) backup {
	chmodAll := func(fileMode, folderMode fs.FileMode) {
		must(m.t, filepath.WalkDir(m.path("home"), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			if entry.IsDir() {
				return os.Chmod(path, folderMode)
			}
			return os.Chmod(path, fileMode)
		}))
	}
	if folders {
		chmodAll(0o400, 0o500)
	} else {
		chmodAll(0o400, 0o700)
	}
	m.t.Cleanup(func() { chmodAll(0o600, 0o700) })
	if os.Getuid() != 0 {
		return backup{machine: m}
	}
	asUser := []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}
	b := backup{machine: m, process: &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: asUser, GidMappings: asUser}}
	cmd := m.command("reel", "--version")
	cmd.SysProcAttr = b.process
	if err := cmd.Run(); err != nil {
		m.t.Skip("needs a user other than root, or user namespaces:", err)
	}
	return b
}

// onReadOnlyMount mounts the home read-only for the calling goroutine and the programs that it starts.
func onReadOnlyMount(m *machine) backup {
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		m.t.Skip("needs the right to mount:", err)
	}
	home := m.path("home")
	must(m.t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	must(m.t, unix.Mount(home, home, "", unix.MS_BIND, ""))
	m.t.Cleanup(func() { must(m.t, unix.Unmount(home, unix.MNT_DETACH)) })
	must(m.t, unix.Mount("", home, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""))
	return backup{machine: m}
}

// output runs reel, which must succeed and leave no temporary file.
func (b backup) output(arguments ...string) string {
	b.t.Helper()
	temporary := b.t.TempDir()
	var stderr strings.Builder
	cmd := b.command("reel", arguments...)
	cmd.Env = append(cmd.Env, "TMPDIR="+temporary)
	cmd.SysProcAttr = b.process
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		b.t.Fatalf("reel %v: %v: %s", arguments, err, &stderr)
	}
	left, err := os.ReadDir(temporary)
	must(b.t, err)
	if len(left) > 0 {
		b.t.Errorf("reel %v left %v", arguments, left)
	}
	return string(stdout)
}

func (b backup) wantEventNames(want string, arguments ...string) {
	b.t.Helper()
	got := b.output(append([]string{"query", "--format=csv", eventNamesQuery}, arguments...)...)
	if got != "names\n"+want+"\n" {
		b.t.Errorf("%v: the events are %q, want %s", arguments, got, want)
	}
}

func (m *machine) homeDigests() map[string][sha256.Size]byte {
	digests := map[string][sha256.Size]byte{}
	must(m.t, filepath.WalkDir(m.path("home"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		digests[path] = sha256.Sum256(content)
		return err
	}))
	return digests
}

func newSmallMachine(t *testing.T) *machine {
	return newMachine(t, "REEL_RING_SIZE=1MiB").withEngine()
}

// recordEverywhere leaves A in a file of the lake, B inlined, C only in the archive and D only in the ring.
func (m *machine) recordEverywhere() (snapshotOfA string) {
	m.reel("emit", "A")
	m.reel("lake", "compact")
	snapshotOfA = m.lastSnapshot()
	m.reel("emit", "B")
	m.reel("flush", "--once")
	m.reel("emit", "C")
	m.reel("flush", "--once", "--only", "archive")
	m.reel("emit", "D")
	return snapshotOfA
}

func TestQueryingAReadOnlyHome(t *testing.T) {
	t.Parallel()
	for name, freeze := range map[string]func(*machine) backup{
		"mount":             onReadOnlyMount,
		"files":             func(m *machine) backup { return withoutWritePermission(m, false) },
		"files and folders": func(m *machine) backup { return withoutWritePermission(m, true) },
	} {
		t.Run(name, func(t *testing.T) {
			m := newSmallMachine(t)
			snapshotOfA := m.recordEverywhere()
			snapshots := m.reel("lake", "snapshots", "--json")
			before := m.homeDigests()

			b := freeze(m)
			b.wantEventNames("ABCD")
			b.wantEventNames("A", "--at", snapshotOfA)
			b.wantEventNames("AB", "--at", "0s")
			got := b.output("lake", "snapshots", "--json")
			if got != snapshots {
				t.Errorf("the snapshots are\n%swant\n%s", got, snapshots)
			}
			if !maps.Equal(m.homeDigests(), before) {
				t.Error("the home has changed")
			}
		})
	}
}

func TestQueryingAReadOnlyHomeWithoutAWholeLake(t *testing.T) {
	t.Parallel()
	for _, missing := range []string{"store/lake", "store/lake/catalog.sqlite", "store/lake/data"} {
		t.Run(missing, func(t *testing.T) {
			m := newSmallMachine(t)
			m.recordEverywhere()
			must(t, os.RemoveAll(m.path("home/"+missing)))
			b := withoutWritePermission(m, true)
			b.wantEventNames("ABCD")
			b.output("lake", "snapshots")
		})
	}
}

func TestQueryingAReadOnlyHomeThatWasNeverFlushed(t *testing.T) {
	t.Parallel()
	m := newSmallMachine(t)
	m.reel("emit", "A")
	withoutWritePermission(m, true).wantEventNames("A")
}

func TestQueryingBesideAReadOnlySpool(t *testing.T) {
	t.Parallel()
	m := newSmallMachine(t)
	m.recordEverywhere()
	b := withoutWritePermission(m, true)
	must(t, filepath.WalkDir(m.path("home/store"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Chmod(path, 0o700)
	}))
	b.wantEventNames("ABCD")
}

func TestQueryingAReadOnlyHomeCountsOverflowOnce(t *testing.T) {
	t.Parallel()
	m := newSmallMachine(t)
	overflow := func(name string) string {
		m.hook(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","text":%q}`, name, strings.Repeat("x", 2<<20)))
		files := m.glob("home/spool/overflow/*.frames")
		if len(files) != 1 {
			t.Fatalf("the overflow files are %v", files)
		}
		return files[0]
	}
	m.reel("emit", "A")
	taken := overflow("B")
	content, err := os.ReadFile(taken)
	must(t, err)
	m.reel("flush", "--once", "--only", "archive")
	overflow("C")
	must(t, os.WriteFile(taken, content, 0o600)) // as if the flusher had died before it deleted the file

	withoutWritePermission(m, true).wantEventNames("ABC")
}
