package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/ring/durable"
)

const positionFormat = "reel-position-1 %020d %016x\n"

// Positioned gives a position to a sink that keeps none, and that comes to no harm
// when frames come again. A cursor would not do, since it goes with its ring. The
// position is not synced: if it is lost or torn, the sink reads the log again.
func (s Store) Positioned(name string, log Log, sink flush.Sink) (flush.Sink, error) {
	p := &positioned{Sink: sink, path: s.path("positions", name, log.ID), gaps: s.Revision(log.ID)}
	if !log.Pulled {
		return p, nil
	}
	contents, err := log.Archive.Contents()
	p.gaps += fmt.Sprint(log.First, contents.Missing)
	return p, err
}

type positioned struct {
	flush.Sink
	path string
	// gaps change when a pull or a mend fills in frames that the sink has passed, which voids its position.
	gaps string
}

func (p *positioned) line(seq uint64) string {
	return fmt.Sprintf(positionFormat, seq, xxhash.Sum64String(fmt.Sprintf("%d %s", seq, p.gaps)))
}

func (p *positioned) Position(context.Context) (uint64, error) { return p.read() }

func (p *positioned) read() (uint64, error) {
	text, err := os.ReadFile(p.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	var seq uint64
	if _, err := fmt.Sscanf(string(text), "reel-position-1 %d", &seq); err != nil || string(text) != p.line(seq) {
		return 0, nil
	}
	return seq, nil
}

func (p *positioned) Write(ctx context.Context, frames []flush.Frame) error {
	if err := p.Sink.Write(ctx, frames); err != nil || len(frames) == 0 {
		return err
	}
	if err := durable.MkdirAll(filepath.Dir(p.path)); err != nil {
		return err
	}
	return os.WriteFile(p.path, []byte(p.line(frames[len(frames)-1].Seq)), 0o600)
}
