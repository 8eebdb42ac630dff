package store

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/reel/reel/ring/durable"
)

// abandonedAge is how old an unfinished file must be for its writer to count as dead.
const abandonedAge = time.Hour

// RemoveUnfinished deletes the temporary files that killed writers have left anywhere in the store. The lake removes its own.
func (s Store) RemoveUnfinished() error {
	return filepath.WalkDir(string(s), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || !entry.IsDir():
			return err
		case path == s.LakeDir():
			return fs.SkipDir
		default:
			return durable.RemoveUnfinished(path, abandonedAge)
		}
	})
}
