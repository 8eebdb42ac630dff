package daemon

import (
	"context"
	"time"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/index"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

// checkLinger spaces out the checks of a faulty session that goes on growing.
const checkLinger = 20 * time.Second

// checkSink notes the sessions whose transcripts need repair. It is always on.
func (f *Flusher) checkSink() sink {
	return sink{name: spool.CheckCursor, open: f.openCheck, options: filterOptions(checkLinger)}
}

func (f *Flusher) openCheck(_ context.Context, log store.Log) (flush.Sink, error) {
	return f.withPosition(spool.CheckCursor, log, index.CheckSink{Store: f.Store(), Spools: f.Spools()})
}
