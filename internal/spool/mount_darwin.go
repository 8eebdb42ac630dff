package spool

import (
	"strings"

	"golang.org/x/sys/unix"
)

// unsafeKind names the file system if its mappings may differ between those who share it, or its locks not hold.
func unsafeKind(stat *unix.Statfs_t) string {
	name := unix.ByteSliceToString(stat.Fstypename[:])
	if lower := strings.ToLower(name); stat.Flags&unix.MNT_LOCAL == 0 || strings.Contains(lower, "fuse") || strings.Contains(lower, "virtio") {
		return name
	}
	return ""
}
