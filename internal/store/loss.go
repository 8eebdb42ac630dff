package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/flush/archive"
)

// neighbourFrames is how far to each side of a frame that was destroyed in the ring its session is looked for.
const neighbourFrames = 8

// Cause says where frames were lost.
type Cause int

// The causes of a loss.
const (
	// Missing frames are in no segment.
	Missing Cause = iota
	// Damaged frames were in a segment that has been set aside, and have tombstones.
	Damaged
	// InRing frames were destroyed, or were no events, before they were archived.
	InRing
)

// Loss is a run of frames that a log should have, and whose loss nobody has accepted.
type Loss struct {
	archive.Range
	Cause Cause
	// Sessions are those whose frames they may have been. If Known is false, they may have been any session's.
	Sessions []Share
	Known    bool
	// Block is the run that Sessions describes, of which some frames may have been mended since.
	Block archive.Range
}

// Share is how much of a run of frames was one session's.
type Share struct {
	ID              string `json:"id"`
	Frames          int64  `json:"frames"`
	TranscriptBytes int64  `json:"transcript_bytes"`
}

func (l Loss) mayConcern(f archive.Filter) bool {
	return !l.Known || slices.ContainsFunc(l.Sessions, func(s Share) bool { return s.ID == f.Session || f.Among[s.ID] })
}

// LostError returns the error for those frames of a loss.
func (l Log) LostError(loss Loss, frames archive.Range) error {
	cause := archive.ErrDamaged
	if loss.Cause == Missing {
		cause = archive.ErrMissing
	}
	return l.Archive.Lost(frames, fmt.Errorf(`%w; "reel status" says what may bring them back`, cause))
}

type losses struct {
	open     []Loss
	accepted []archive.Range
}

// Losses returns the log's open losses in order, as they were when it was first asked.
// It goes by headers and indexes, so it does not know of damage that no check has found.
func (l Log) Losses() ([]Loss, error) {
	all, err := l.losses()
	return all.open, err
}

// Accepted returns the runs of frames whose loss has been accepted.
func (l Log) Accepted() ([]archive.Range, error) {
	all, err := l.losses()
	return all.accepted, err
}

// Parts returns the parts that the archive should have, and the last frame that only it can have.
// A pulled log is not owed what no pull has fetched.
func (l Log) Parts() (parts []archive.Part, released uint64, err error) {
	released, err = l.Released()
	if err != nil {
		return nil, 0, err
	}
	parts, err = l.Archive.Parts(released)
	unpulled := func(p archive.Part) bool { return l.Pulled && p.Missing && !p.Indexed && p.Last < released }
	return slices.DeleteFunc(parts, unpulled), released, err
}

func (l Log) findLosses() (losses, error) {
	parts, _, err := l.Parts()
	if err != nil {
		return losses{}, err
	}
	var all losses
	all.accepted, err = l.store.accepted(l.ID)
	if err != nil {
		return losses{}, err
	}
	hasTombstones := false
	for _, part := range parts {
		hasTombstones = hasTombstones || part.Tombstones > 0
		if !part.Missing {
			continue
		}
		damage, err := l.Archive.Check(part, part.Last)
		if err != nil {
			return losses{}, err
		}
		for _, hole := range damage.Holes {
			all.add(Loss{Range: hole.Range, Cause: Missing, Sessions: sharesOf(hole), Known: hole.Known, Block: hole.Range})
		}
	}
	if hasTombstones {
		err = l.addTombstones(&all)
	}
	slices.SortFunc(all.open, func(a, b Loss) int { return cmp.Compare(a.First, b.First) })
	return all, err
}

// add keeps what is not accepted of a loss.
func (all *losses) add(loss Loss) {
	for _, run := range loss.Without(all.accepted) {
		loss.Range = run
		all.open = append(all.open, loss)
	}
}

func (l Log) addTombstones(all *losses) error {
	var runs []archive.Range
	for e, err := range archive.SkipLost(l.Archive.Events(archive.Filter{Lost: true})) {
		if err != nil {
			return err
		}
		runs = archive.Extend(runs, e.Seq)
	}
	notes, err := l.store.damageNotes(l.ID)
	if err != nil {
		return err
	}
	var noted []archive.Range
	for _, note := range notes {
		for _, run := range runs {
			if !run.Overlaps(note.Range) {
				continue
			}
			shared := archive.Range{First: max(run.First, note.First), Last: min(run.Last, note.Last)}
			for _, fresh := range shared.Without(noted) {
				all.add(Loss{Range: fresh, Cause: Damaged, Sessions: note.Sessions, Known: note.Known, Block: note.Range})
			}
		}
		noted = append(noted, note.Range)
	}
	for _, run := range runs {
		for _, unnoted := range run.Without(slices.Concat(noted, all.accepted)) {
			all.add(Loss{Range: unnoted, Cause: InRing, Sessions: l.sessionsAround(unnoted), Known: true, Block: unnoted})
		}
	}
	return nil
}

// sessionsAround returns the sessions that were being recorded when a run of frames was.
func (l Log) sessionsAround(run archive.Range) []Share {
	var near []Share
	for e, err := range l.Archive.Events(archive.Filter{From: run.First - min(run.First, neighbourFrames)}) {
		if e.Seq > run.Last+neighbourFrames {
			break
		}
		share := Share{ID: strings.Clone(e.CorrelationID)}
		if err == nil && share.ID != "" && !slices.Contains(near, share) {
			near = append(near, share)
		}
	}
	return near
}

func sharesOf(hole archive.Hole) []Share {
	var shares []Share
	for _, s := range hole.Sessions {
		shares = append(shares, Share{ID: s.ID, Frames: s.Frames, TranscriptBytes: s.TranscriptBytes})
	}
	return shares
}
