package upload

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reel/reel/ring/durable"
)

const ledgerVersion = 1

// Receipt records that an object holds frames of ours.
type Receipt struct {
	Version int `json:"version"`
	Object
	Metadata
}

// Ledger is the path of a file with one log's receipts for one bucket, a line
// each. It saves asking the bucket, and is how a deleted object is noticed.
// Without it a sink finds its place again from the bucket.
type Ledger string

// Receipts returns the unbroken chain that starts at frame first.
func (l Ledger) Receipts(first uint64) (chain []Receipt, err error) {
	text, err := os.ReadFile(string(l))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	next := max(first, 1)
	for line := range bytes.Lines(text) {
		var r Receipt
		if json.Unmarshal(line, &r) != nil {
			continue // torn by a crash, and written again after it
		}
		if r.Version > ledgerVersion {
			return nil, fmt.Errorf("%s has a newer format; upgrade Reel", l)
		}
		if r.First == next && r.Last >= next && validLog(r.Log) {
			chain, next = append(chain, r), r.Last+1
		}
	}
	return chain, err
}

func (l Ledger) add(r Receipt) error {
	r.Version = ledgerVersion
	line, err := json.Marshal(r)
	if err = errors.Join(err, durable.MkdirAll(filepath.Dir(string(l)))); err != nil {
		return err
	}
	f, err := os.OpenFile(string(l), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// The newline comes first, to end any line that was torn.
	_, err = f.Write(append([]byte("\n"), line...))
	return errors.Join(err, f.Sync(), f.Close())
}
