package lake

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// ReadOnly reports whether this process may not write the lake, as in a backup.
// Such a lake can be used only through [Lake.NewScratch].
func (l Lake) ReadOnly() bool { return ducklake.ReadOnly(string(l)) }

// Scratch is a lake in the temporary folder that starts with the snapshots of another.
// What is written to it does not reach the other.
type Scratch struct {
	Lake Lake

	release func() error
}

// NewScratch only reads l, which need not exist. It copies the catalog and no data file.
func (l Lake) NewScratch(ctx context.Context) (*Scratch, error) {
	dir, err := os.MkdirTemp("", "reel-lake")
	if err != nil {
		return nil, fmt.Errorf("make a scratch lake: %w; set TMPDIR to a folder that can be written", err)
	}
	release, err := ducklake.Overlay(ctx, string(l), dir)
	if err != nil {
		return nil, errors.Join(l.explain(err), os.RemoveAll(dir))
	}
	return &Scratch{Lake: Lake(dir), release: release}, nil
}

// Close removes the scratch lake.
func (s *Scratch) Close() error {
	return errors.Join(os.RemoveAll(string(s.Lake)), s.release())
}
