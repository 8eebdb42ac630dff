package heal

import (
	"context"
	"strings"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/record/capture"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
)

// A transcript that is recorded again gets new numbers, so its old frames stay lost. That is no
// loss if nothing else was in their block. The index does not say which frames were a hook's, only
// how many frames and bytes of transcripts each session had there. But a file is always cut at the
// same places, so the frames that only the new recording has must add up to exactly those counts.
// Where they do not, the loss stays open: a false alarm is better than a lost event that nobody hears of.

// noSession stands for the events that belong to none.
const noSession = ""

// amount is some frames, and their bytes of transcripts.
type amount struct{ frames, bytes int64 }

// position orders the frames of all logs.
type position struct {
	log int
	seq uint64
}

func (p position) after(other position) bool {
	return p.log > other.log || p.log == other.log && p.seq > other.seq
}

// debt is what one session has lost.
type debt struct {
	amount
	// end is its last frame that may be lost.
	end position
}

// sharesOf returns what each session had in the block of a loss.
func sharesOf(loss store.Loss) map[string]amount {
	shares := map[string]amount{}
	unshared := int64(loss.Block.Count())
	for _, s := range loss.Sessions {
		shares[s.ID] = amount{frames: s.Frames, bytes: s.TranscriptBytes}
		unshared -= s.Frames
	}
	if unshared > 0 && loss.Known && loss.Cause != store.InRing {
		shares[noSession] = amount{frames: unshared}
	}
	return shares
}

// settle puts stand-ins in the place of the tombstones of each block whose sessions have all been recorded again.
func (h *Healer) settle(ctx context.Context, logs []store.Log, o *Outcome) error {
	debts, err := listDebts(logs)
	if err != nil || len(debts) == 0 {
		return err
	}
	repaid, err := h.findRepaid(logs, debts)
	if err != nil {
		return err
	}
	for _, log := range logs {
		var standIns []flush.Frame
		for _, loss := range accountable(log) {
			if !allRepaid(loss, debts, repaid) {
				continue
			}
			for seq := loss.First; seq <= loss.Last; seq++ {
				standIn, err := flush.Recaptured.For(flush.Frame{Seq: seq, Lost: true})
				if err != nil {
					return err
				}
				standIns = append(standIns, standIn)
			}
		}
		mended, err := log.Mend(ctx, standIns, nil)
		if err != nil {
			return err
		}
		o.FromFiles += archive.CountFrames(mended)
	}
	return nil
}

// accountable returns the losses for which it is known whose frames they were.
func accountable(log store.Log) []store.Loss {
	var found []store.Loss
	losses, _ := log.Losses() // an earlier step has read them
	for _, loss := range losses {
		if loss.Known && loss.Cause == store.Damaged {
			found = append(found, loss)
		}
	}
	return found
}

func allRepaid(loss store.Loss, debts map[string]*debt, repaid map[string]bool) bool {
	for session := range sharesOf(loss) {
		if debts[session].frames > 0 && !repaid[session] {
			return false
		}
	}
	return true
}

// listDebts takes off each block's shares the frames that it has got back.
func listDebts(logs []store.Log) (map[string]*debt, error) {
	debts := map[string]*debt{}
	for i, log := range logs {
		counted := map[archive.Range]bool{}
		for _, loss := range accountable(log) {
			if counted[loss.Block] {
				continue
			}
			counted[loss.Block] = true
			for session, share := range sharesOf(loss) {
				if debts[session] == nil {
					debts[session] = &debt{}
				}
				debts[session].frames += share.frames
				debts[session].bytes += share.bytes
				debts[session].end = position{log: i, seq: loss.Block.Last}
			}
			if err := creditMended(log, loss.Block, debts); err != nil {
				return nil, err
			}
		}
	}
	return debts, nil
}

func creditMended(log store.Log, block archive.Range, debts map[string]*debt) error {
	for e, err := range archive.SkipLost(log.Archive.Events(archive.Filter{From: block.First})) {
		if e.Seq > block.Last {
			break
		}
		if err != nil {
			return err
		}
		d := debts[e.CorrelationID]
		if d == nil || flush.IsTombstone(&e) {
			continue
		}
		d.frames--
		if e.Scope == codec.ScopeTranscript {
			d.bytes -= int64(len(e.Payload))
		}
	}
	return nil
}

// piece is a frame's place in its file, whichever recording it is of.
type piece struct {
	transcript string
	start      transcript.Point
	sizeBytes  int
}

// recording is one pass over a file, from its first byte.
type recording struct {
	// isNew is true if it began after the loss.
	isNew bool
	// oldBytes is how much of the file had been recorded by then, or 0 if that is not known.
	oldBytes int64
}

// newRecording goes by the first frame that the record has of it.
func newRecording(first transcript.Location, afterLoss bool, claims []capture.Claim) recording {
	r := recording{isNew: afterLoss && first.Start.Offset == 0}
	if len(claims) == 0 {
		r.oldBytes = first.SizeBytes
		return r
	}
	claimed := false
	for _, claim := range claims {
		r.oldBytes = max(r.oldBytes, claim.End.Offset)
		claimed = claimed || claim.Lineage == first.Lineage
	}
	if afterLoss && !claimed { // a power cut may have taken its first frames
		r.isNew = true
	}
	return r
}

// history is what the record has of a session that is in debt.
type history struct {
	recordings map[[2]string]recording
	// pieces is true for those that only a new recording has, apart from what the file has grown by.
	pieces map[piece]bool
}

// add takes the forgotten claims, by transcript.
func (h *history) add(e *codec.Event, afterLoss bool, forgotten map[string][]capture.Claim) {
	location, isTranscript := transcript.LocationOf(e)
	if !isTranscript {
		return
	}
	transcript := strings.Clone(location.Transcript)
	key := [2]string{transcript, strings.Clone(location.Lineage)}
	r, begun := h.recordings[key]
	if !begun {
		r = newRecording(location, afterLoss, forgotten[transcript])
		h.recordings[key] = r
	}
	if r.isNew && r.oldBytes > 0 && location.Start.Offset >= r.oldBytes {
		return
	}
	p := piece{transcript: transcript, start: location.Start, sizeBytes: len(e.Payload)}
	if _, seen := h.pieces[p]; !seen || !r.isNew {
		h.pieces[p] = r.isNew
	}
}

func (h *history) gained() amount {
	var gained amount
	for p, onlyNew := range h.pieces {
		if onlyNew {
			gained.frames++
			gained.bytes += int64(p.sizeBytes)
		}
	}
	return gained
}

func (h *history) repays(session string, owed amount) bool {
	if session == noSession { // the index does not count its bytes
		return h.gained().frames == owed.frames
	}
	return h.gained() == owed
}

func (h *Healer) findRepaid(logs []store.Log, debts map[string]*debt) (map[string]bool, error) {
	claims := capture.Claims(h.Spools[0])
	histories, err := readHistories(logs, debts, claims)
	if err != nil {
		return nil, err
	}
	repaid := map[string]bool{}
	for session, d := range debts {
		if !histories[session].repays(session, d.amount) {
			continue
		}
		repaid[session], err = isWhole(logs, session)
		if err != nil {
			return nil, err
		}
	}
	// A file that was rewritten or deleted before it could be recorded again shows only in its claim.
	broken, err := brokenClaims(logs, claims, repaid, false)
	for _, claim := range broken {
		repaid[claim.Session] = false
	}
	return repaid, err
}

func readHistories(logs []store.Log, debts map[string]*debt, claims []capture.Claim) (map[string]*history, error) {
	forgotten := map[string][]capture.Claim{}
	for _, claim := range claims {
		if !claim.InForce {
			forgotten[claim.Transcript] = append(forgotten[claim.Transcript], claim)
		}
	}
	sessions := map[string]bool{}
	histories := map[string]*history{}
	for session := range debts {
		sessions[session] = true
		histories[session] = &history{recordings: map[[2]string]recording{}, pieces: map[piece]bool{}}
	}
	for i, log := range logs {
		for e, err := range archive.SkipLost(log.Events(archive.Filter{Among: sessions})) {
			if err != nil {
				return nil, err
			}
			afterLoss := position{log: i, seq: e.Seq}.after(debts[e.CorrelationID].end)
			histories[e.CorrelationID].add(&e, afterLoss, forgotten)
		}
	}
	return histories, nil
}

// isWhole reports whether no generation of any file of a session has a gap.
func isWhole(logs []store.Log, sessionID string) (bool, error) {
	catalog, err := session.Scan(&store.View{Logs: logs}, sessionID, time.Time{})
	if err != nil {
		return false, err
	}
	for _, t := range catalog.Transcripts {
		for _, g := range t.Generations {
			if t.Session == sessionID && !t.Unbroken(g) {
				return false, nil
			}
		}
	}
	return true, nil
}
