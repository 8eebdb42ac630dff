package durable_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/reel/reel/ring/durable"
)

func TestPublishNeverReplacesAndLeavesNoPart(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	path := filepath.Join(dir, "file")
	if err := errors.Join(durable.MkdirAll(dir), durable.PublishBytes(path, []byte("first"))); err != nil {
		t.Fatal(err)
	}
	if err := durable.PublishBytes(path, []byte("second")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("second publish: %v", err)
	}
	if err := durable.Publish(path+"2", func(*os.File) error { return syscall.ENOSPC }); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("failed publish: %v", err)
	}
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); string(content) != "first" || len(entries) != 1 {
		t.Errorf("content %q, entries %v", content, entries)
	}
}

func TestOpenRegularRefusesLinksAndPipes(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("file", nil, 0o600), os.Symlink("file", "link"), syscall.Mkfifo("pipe", 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"link", "pipe", "."} {
		if _, _, err := durable.OpenRegular(name, os.O_RDONLY); !errors.Is(err, durable.ErrNotRegular) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
