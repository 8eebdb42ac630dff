package doctor

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring/durable"
)

// Detector is the kind of a finding.
type Detector string

// The detectors. Unchecked is for what one could not look at.
const (
	Absence   Detector = "absence"
	Mismatch  Detector = "mismatch"
	Orphan    Detector = "orphan"
	Unchecked Detector = "unchecked"
)

const fixAdvice = `run "reel doctor --fix"`

// Finding is one fault, and what to do about it.
type Finding struct {
	Detector Detector `json:"detector"`
	Problem  string   `json:"problem"`
	Next     string   `json:"next"`
	// Log and Object say where in the bucket it is, if it is there.
	Log    string `json:"log,omitempty"`
	Object string `json:"object,omitempty"`

	// What mends it: sending objects again from the log that has their frames, sending pulled logs, or importing transcripts.
	resend      []upload.Receipt
	source      store.Log
	pulled      []store.Log
	transcripts []importer.File
}

func (f Finding) String() string { return fmt.Sprintf("%s: %s; %s", f.Detector, f.Problem, f.Next) }

const savedVersion = 1

type saved struct {
	Version  int       `json:"version"`
	Findings []Finding `json:"findings"`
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
func Saved(s store.Store) []Finding {
	var file saved
	if text, _ := os.ReadFile(savedPath(s)); json.Unmarshal(text, &file) != nil || file.Version != savedVersion {
		return nil
	}
	return file.Findings
}

func save(s store.Store, findings []Finding) error {
	if err := durable.MkdirAll(string(s)); err != nil {
		return err
	}
	err := store.SaveCache(savedPath(s), saved{Version: savedVersion, Findings: findings})
	if store.WriteForbidden(err) { // the caller still has them to report
		return nil
	}
	return err
}
