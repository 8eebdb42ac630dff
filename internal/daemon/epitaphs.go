package daemon

import (
	"context"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/epitaph"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

func epitaphSource(log store.Log) epitaph.Source {
	return epitaph.Source{Spool: log.Spool, Before: func(e *codec.Event) ([]byte, error) { return session.Before(log, e) }}
}

func (f *Flusher) openEpitaph(_ context.Context, log store.Log) (flush.Sink, error) {
	return f.Store().Positioned(spool.EpitaphCursor, log, epitaph.Sink{Dir: f.Store().EpitaphDir(), Source: epitaphSource(log)})
}

// EpitaphsOf returns the ids of the summaries in what can be read of one session. A header
// names only the first session that had its summary, which forks share.
func (f *Flusher) EpitaphsOf(prefix string) map[string]bool {
	view, err := f.Store().View(f.Spools()...)
	if err != nil {
		return nil
	}
	defer view.Close()
	session, err := view.FindSession(prefix)
	if err != nil {
		return nil
	}
	ids := map[string]bool{}
	var encoder codec.Encoder
	for _, log := range view.Logs {
		for e := range log.Events(archive.Filter{Session: session}) {
			payload, _ := encoder.Encode(&e)
			found, _ := epitaphSource(log).Find([]flush.Frame{{Seq: e.Seq, Payload: payload}})
			for _, summary := range found {
				ids[summary.ID] = true
			}
		}
	}
	return ids
}
