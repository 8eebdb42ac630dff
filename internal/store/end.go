package store

import (
	"os"
	"path/filepath"
)

// A log that has lost its ring and its index could not tell a destroyed tail from an
// unfinished write. So the store keeps the archive's position too, as a cache.

func (l Log) endCache() *positioned {
	return &positioned{path: l.store.path("positions", "archive", l.ID)}
}

// NoteEnd caches that the archive has been synced up to a frame.
func (l Log) NoteEnd(seq uint64) {
	cache := l.endCache()
	_ = os.MkdirAll(filepath.Dir(cache.path), 0o700)
	_ = os.WriteFile(cache.path, []byte(cache.line(seq)), 0o600) // without it, the index says the same
}

// notedEnd returns the last frame that the archive is known to have had, or 0.
func (l Log) notedEnd() uint64 {
	seq, _ := l.endCache().read()
	return seq
}
