package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/ring/durable"
)

const (
	removalVersion = 1
	// lossAccepted is the reason of a removal that only acknowledges what is gone.
	lossAccepted = "loss-accepted"
)

// Removal is one decision that something is no longer part of the record. It is written once,
// is applied wherever a log is read, and holds no recorded text.
type Removal struct {
	Version int       `json:"version"`
	Reason  string    `json:"reason"`
	Time    time.Time `json:"time"`
	// Frames are runs by the id of their log.
	Frames map[string][]archive.Range `json:"frames,omitempty"`
	// Dropped counts, by cause, the events that hooks could not keep.
	Dropped map[string]int `json:"dropped,omitempty"`
	// Files are the paths of what could not be read: files that were set aside, and a spool's notes of unfinished transcripts.
	Files []string `json:"files,omitempty"`
}

// AcceptLoss records that what r names is known to be lost.
func (s Store) AcceptLoss(r Removal) error {
	r.Version = removalVersion
	r.Reason = lossAccepted
	r.Time = time.Now().UTC()
	if err := durable.MkdirAll(s.path("removals")); err != nil {
		return err
	}
	name := fmt.Sprintf("%s-%.8s.json", r.Time.Format("20060102T150405"), newID())
	if err := publishJSON(s.path("removals", name), r); err != nil {
		return err
	}
	return s.ForgetListing()
}

// Removals returns every removal, oldest first. One that is damaged is left out, so that its loss is a problem again.
func (s Store) Removals() ([]Removal, error) {
	entries, err := os.ReadDir(s.path("removals"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var removals []Removal
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		path := s.path("removals", entry.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var r Removal
		if json.Unmarshal(text, &r) != nil || r.Version == 0 {
			continue
		}
		if r.Version > removalVersion || r.Reason != lossAccepted {
			return nil, fmt.Errorf("%s has a newer format; upgrade Reel", path)
		}
		removals = append(removals, r)
	}
	return removals, nil
}

// AcceptedFiles returns the paths of the files whose loss has been accepted.
func (s Store) AcceptedFiles() ([]string, error) {
	removals, err := s.Removals()
	var paths []string
	for _, r := range removals {
		paths = append(paths, r.Files...)
	}
	return paths, err
}

func (s Store) accepted(log string) ([]archive.Range, error) {
	removals, err := s.Removals()
	var runs []archive.Range
	for _, r := range removals {
		runs = append(runs, r.Frames[log]...)
	}
	return runs, err
}
