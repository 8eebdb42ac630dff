package upload

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/ring/durable"
)

const ledgerVersion = 1

// Receipt records that an object holds frames of ours.
type Receipt struct {
	Version int `json:"version"`
	Object
	Metadata
	// Withheld are the frames that Options.Withhold kept back, if that is known.
	Withheld []archive.Range `json:"withheld,omitempty"`
	// StandIns counts the frames that the log itself had only a tombstone or a stand-in for.
	StandIns int `json:"stand_ins,omitempty"`

	// earlier has the BodyDigest of each copy that this one has replaced.
	earlier []string
}

// Vouches reports whether the metadata describes events that were sent as this object, in any of its copies.
func (r Receipt) Vouches(m Metadata) bool {
	return m.BodyDigest() == r.BodyDigest() || slices.Contains(r.earlier, m.BodyDigest())
}

// Ledger is the path of a file with one log's receipts for one bucket, a line
// each. It saves asking the bucket, and is how a deleted object is noticed.
// Without it a sink finds its place again from the bucket.
type Ledger string

// Receipts returns the unbroken chain that starts at frame first, with the last copy of each object.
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
			chain = append(chain, r)
			next = r.Last + 1
			continue
		}
		i, found := slices.BinarySearchFunc(chain, r.First, func(r Receipt, first uint64) int { return cmp.Compare(r.First, first) })
		if found && chain[i].Log == r.Log && chain[i].Last == r.Last {
			r.earlier = chain[i].earlier
			r.earlier = append(r.earlier, chain[i].BodyDigest())
			chain[i] = r
		}
	}
	return chain, err
}

func (l Ledger) add(r Receipt) error {
	r.Version = ledgerVersion
	line, err := json.Marshal(r)
	err = errors.Join(err, durable.MkdirAll(filepath.Dir(string(l))))
	if err != nil {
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
