package heal

import (
	"context"
	"errors"
	"time"

	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/restore"
	"github.com/reel/reel/internal/store"
)

// recapture records again the transcripts that have lost bytes. Their checkpoints would hide the loss from any import.
func (h *Healer) recapture(ctx context.Context, logs []store.Log, _ *Outcome) error {
	if h.Import == nil {
		return nil
	}
	sessions, anySession, err := affected(logs)
	if err != nil {
		return err
	}
	defer h.noteSearch(logs)
	anySession = anySession && h.searchIsDue(logs)
	if len(sessions) == 0 && !anySession {
		return nil
	}
	lacking, err := h.distrust(logs, sessions, anySession)
	if err != nil || len(lacking) == 0 {
		return err
	}
	var files []capture.Request
	for _, file := range lacking {
		files = append(files, file.Request)
	}
	return h.Import(ctx, files)
}

// affected returns the sessions that have an open loss in this machine's logs, and whether any other may have one too.
func affected(logs []store.Log) (sessions map[string]bool, anySession bool, err error) {
	sessions = map[string]bool{}
	for _, log := range logs {
		losses, err := log.Losses()
		if err != nil {
			return nil, false, err
		}
		for _, loss := range losses {
			if log.Pulled {
				break
			}
			for session := range sharesOf(loss) {
				sessions[session] = true
			}
			anySession = anySession || !loss.Known
		}
	}
	return sessions, anySession, nil
}

// distrust returns the files of those sessions whose recorded bytes are not all held, and makes their next capture start over.
func (h *Healer) distrust(logs []store.Log, sessions map[string]bool, anySession bool) ([]capture.Lacking, error) {
	view := &store.View{Logs: logs}
	heldBy := map[string]func(string, string, capture.Point) bool{}
	var failure error
	lacking, err := capture.Distrust(h.Spools[0], func(session, transcript string, end capture.Point) bool {
		if !sessions[session] && !anySession || failure != nil {
			return true
		}
		scope := session
		if anySession {
			scope = "" // one scan serves all
		}
		if heldBy[scope] == nil {
			var catalog *restore.Catalog
			if catalog, failure = restore.Scan(view, scope, time.Time{}); failure != nil {
				return true
			}
			heldBy[scope] = catalog.Held()
		}
		return heldBy[scope](session, transcript, end)
	})
	return lacking, errors.Join(err, failure)
}
