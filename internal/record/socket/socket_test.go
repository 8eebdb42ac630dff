package socket

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestTheSocketReplacesWhatIsThereAndFollowsNoLink(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	outside := t.TempDir()
	victim := filepath.Join(outside, "victim")
	check(t, os.WriteFile(victim, []byte("kept"), 0o644))
	for what, plant := range map[string]func(path string) error{
		"a link":          func(path string) error { return os.Symlink(victim, path) },
		"a dangling link": func(path string) error { return os.Symlink(victim+".new", path) },
		"a folder's link": func(path string) error { return os.Symlink(outside, path) },
		"a hard link":     func(path string) error { return os.Link(victim, path) },
		"an empty folder": func(path string) error { return os.Mkdir(path, 0o700) },
		"a pipe":          func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"a stale socket": func(path string) error {
			stale := must(net.ListenUnix("unix", &net.UnixAddr{Name: path}))
			stale.SetUnlinkOnClose(false)
			return stale.Close()
		},
	} {
		r := newRig(t, 64<<10)
		check(t, plant(r.path))
		want(t, r.start().post("{}"), "200")
		if mode := must(os.Lstat(r.path)).Mode(); mode&^0o700 != fs.ModeSocket {
			t.Errorf("after %s, the socket is %v", what, mode)
		}
		if info := must(os.Stat(victim)); info.Mode() != 0o644 || info.Size() != 4 || len(must(os.ReadDir(outside))) != 1 {
			t.Errorf("%s was followed", what)
		}
	}
}

func TestStoppingLeavesASuccessorsSocket(t *testing.T) {
	old, next := newRig(t, 64<<10).start(), newRig(t, 64<<10)
	next.path = old.path
	next.start()
	old.stop()
	want(t, next.post("{}"), "200")
}
