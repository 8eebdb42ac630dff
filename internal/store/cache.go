package store

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/reel/reel/ring/durable"
)

// SaveCache replaces a file that can be made again with value as JSON. A reader sees
// the old one or the new, but a power cut may leave neither.
func SaveCache(path string, value any) error {
	temp, err := os.CreateTemp(filepath.Dir(path), durable.TempPrefix)
	if err != nil {
		return err
	}
	err = errors.Join(json.NewEncoder(temp).Encode(value), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}
