package spool

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestWhichFileSystemsAreUnsafe(t *testing.T) {
	if unsafeKind(&unix.Statfs_t{Type: unix.FUSE_SUPER_MAGIC}) == "" || unsafeKind(&unix.Statfs_t{Type: unix.OVERLAYFS_SUPER_MAGIC}) != "" {
		t.Error("FUSE must be flagged, and a container's overlay must not")
	}
	if err := Spool(t.TempDir() + "/not/yet").CheckMount(); err != nil {
		t.Error(err)
	}
}
