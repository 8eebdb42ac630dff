package doctor

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring/durable"
)

const savedVersion = 1

type saved struct {
	Version  int      `json:"version"`
	Findings Findings `json:"findings"`
}

func savedPath(s store.Store) string { return filepath.Join(string(s), "findings.json") }

// LastRun returns when the detectors last finished, or the start of 1970.
func LastRun(s store.Store) time.Time {
	info, err := os.Stat(savedPath(s))
	if err != nil {
		return time.Unix(0, 0)
	}
	return info.ModTime()
}

// Saved returns what the detectors last found. It is a cache, so one that cannot be read is empty.
func Saved(s store.Store) Findings {
	var file saved
	if text, _ := os.ReadFile(savedPath(s)); json.Unmarshal(text, &file) != nil || file.Version != savedVersion {
		return nil
	}
	return file.Findings
}

func save(s store.Store, findings Findings) error {
	if err := durable.MkdirAll(string(s)); err != nil {
		return err
	}
	err := store.SaveCache(savedPath(s), saved{Version: savedVersion, Findings: findings})
	if store.WriteForbidden(err) { // the caller still has them to report
		return nil
	}
	return err
}
