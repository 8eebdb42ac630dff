package ring

import (
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// mountRamfs returns a folder on a file system that has no fallocate. Only the
// calling goroutine sees the mount, which ends with it.
func mountRamfs(t *testing.T) string {
	dir := t.TempDir()
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		t.Skip("needs the right to mount:", err)
	}
	must(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	must(t, unix.Mount("ramfs", dir, "ramfs", 0, ""))
	t.Cleanup(func() { must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir
}

func TestCreationWhereTheFileSystemCannotPreallocate(t *testing.T) {
	const sizeBytes = 1<<20 + blockBytes
	r := open(t, filepath.Join(mountRamfs(t), "ring"), Options{SizeBytes: sizeBytes})
	if r.info.Size() != dataOffset+sizeBytes {
		t.Errorf("the file has %d bytes, want %d", r.info.Size(), dataOffset+sizeBytes)
	}
	add(t, r, "one")
	_, err := r.Verify()
	must(t, err)
}
