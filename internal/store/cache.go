package store

import (
	"encoding/json"
	"os"

	"github.com/reel/reel/ring/durable"
)

// SaveCache replaces a file that can be made again with value as JSON. A reader sees
// the old one or the new, but a power cut may leave neither.
func SaveCache(path string, value any) error {
	return durable.ReplaceWith(path, durable.ReplaceOptions{NoSync: true}, func(f *os.File) error {
		return json.NewEncoder(f).Encode(value)
	})
}
