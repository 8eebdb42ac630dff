package spool

import (
	"fmt"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// CheckMount fails if the spool is, or would be, where a shared mapping is unsafe.
func (s Spool) CheckMount() error {
	var stat unix.Statfs_t
	for dir := string(s); unix.Statfs(dir, &stat) != nil && dir != "/"; {
		dir = filepath.Dir(dir)
	}
	if kind := unsafeKind(&stat); kind != "" {
		return fmt.Errorf(`%s is on %s, where a ring can lose frames; `+
			`put REEL_HOME on a local disk, or in a sandbox use "reel install --writer-only --overflow"`, s, kind)
	}
	return nil
}
