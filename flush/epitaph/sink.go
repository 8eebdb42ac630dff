package epitaph

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/ring/durable"
)

// Sink writes the summaries of one log to a folder.
type Sink struct {
	Dir    string
	Source Source
}

// Position returns flush.ErrNoPosition. A frame that comes again changes nothing.
func (Sink) Position(context.Context) (uint64, error) { return 0, flush.ErrNoPosition }

// Write stores those summaries in the frames that the folder lacks.
func (s Sink) Write(ctx context.Context, frames []flush.Frame) error {
	found, err := s.Source.Find(frames)
	for i := 0; i < len(found) && err == nil; i++ {
		err = errors.Join(s.store(found[i]), ctx.Err())
	}
	if err != nil || len(found) == 0 {
		return err
	}
	return durable.SyncDir(s.Dir) // a writer that was killed may have left a name unsynced
}

func (s Sink) store(e Epitaph) error {
	path := filepath.Join(s.Dir, e.ID+suffix)
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	page, err := e.markdown()
	err = errors.Join(err, durable.MkdirAll(s.Dir))
	if err == nil {
		err = durable.PublishBytes(path, page)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
