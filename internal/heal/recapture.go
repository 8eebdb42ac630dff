package heal

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/session"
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
	claims := capture.Claims(h.Spools[0])
	broken, err := brokenClaims(logs, claims, sessions, anySession)
	if err != nil {
		return err
	}
	files := map[string]capture.Request{}
	for _, claim := range broken {
		files[claim.Path] = claim.Request
		if !claim.InForce {
			continue
		}
		if err := capture.Distrust(h.Spools[0], claim.Path); err != nil {
			return err
		}
	}
	for _, claim := range claims {
		if !claim.InForce && sessions[claim.Session] { // a crash may have cut its new recording short
			files[claim.Path] = claim.Request
		}
	}
	if len(files) == 0 {
		return nil
	}
	byPath := func(a, b capture.Request) int { return strings.Compare(a.Path, b.Path) }
	return h.Import(ctx, slices.SortedFunc(maps.Values(files), byPath))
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

// brokenClaims returns the claims, of those sessions or of any, whose bytes the record does not all have.
func brokenClaims(logs []store.Log, claims []capture.Claim, sessions map[string]bool, anySession bool) ([]capture.Claim, error) {
	view := &store.View{Logs: logs}
	heldBy := map[string]func(string, string, transcript.Point) bool{}
	var broken []capture.Claim
	for _, claim := range claims {
		if !sessions[claim.Session] && !anySession {
			continue
		}
		scope := claim.Session
		if anySession {
			scope = "" // one scan serves all
		}
		if heldBy[scope] == nil {
			catalog, err := session.Scan(view, scope, time.Time{}, endsOf(claims, scope)...)
			if err != nil {
				return nil, err
			}
			heldBy[scope] = catalog.Held()
		}
		if !heldBy[scope](claim.Session, claim.Transcript, claim.End) {
			broken = append(broken, claim)
		}
	}
	return broken, nil
}

// endsOf returns those of a session's claims, or of all for "".
func endsOf(claims []capture.Claim, session string) []transcript.Point {
	var ends []transcript.Point
	for _, claim := range claims {
		if session == "" || claim.Session == session {
			ends = append(ends, claim.End)
		}
	}
	return ends
}
