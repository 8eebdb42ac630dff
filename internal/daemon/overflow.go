package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring"
)

// filesPerSync is how many overflow files share one sync of the ring.
const filesPerSync = 256

// intake knows which overflow frames are already in a log. A flusher can be killed
// between appending a file's frames and deleting it, and a backup can bring one back.
type intake struct {
	// next is, for each file seen, the number of its first frame that is not logged.
	next map[string]int
	// archived says where to look up a file that is not in next.
	archived map[string][]archive.Archive
	encoder  codec.Encoder
}

// takeOverflow appends the frames of the overflow files that wait, syncs, and
// deletes the files. It calls makeRoom when the ring is full.
func (s *service) takeOverflow(ctx context.Context, makeRoom func() error) error {
	ids, err := s.spool.Overflows()
	if err == nil && len(ids) > 0 && s.intake.next == nil {
		err = s.loadIntake()
	}
	var done []string
	var unreadable error
	for i := 0; err == nil && i < len(ids); i++ {
		err = s.takeFile(ctx, ids[i], makeRoom)
		switch {
		case err == nil:
			done = append(done, ids[i])
		case errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errIntake):
			err = nil
		case errors.Is(err, spool.ErrDamaged), errors.Is(err, codec.ErrTooLarge):
			s.Warn(fmt.Errorf("%w; it is set aside", err))
			err = errors.Join(s.spool.SetOverflowAside(ids[i]), s.spool.ForgetCheckpoints())
		case !errors.Is(err, errIntake):
			unreadable = err
			err = nil // the files after it need not wait
		}
		if len(done) == filesPerSync && err == nil {
			err = s.removeTaken(done)
			done = nil
		}
	}
	return errors.Join(err, unreadable, s.removeTaken(done))
}

func (s *service) removeTaken(ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	err := s.ring.Sync()
	for i := 0; err == nil && i < len(ids); i++ {
		err = s.spool.RemoveOverflow(ids[i])
	}
	return err
}

func (s *service) takeFile(ctx context.Context, id string, makeRoom func() error) error {
	in := &s.intake
	for _, a := range in.archived[id] {
		for e := range a.Events(archive.Filter{Overflow: id}) { // what damage has cost is taken again
			in.note(store.ParseOrigin(e.Detail[codec.DetailOverflow]))
		}
	}
	delete(in.archived, id)
	stats, err := s.ring.Stats()
	if err != nil {
		return err
	}
	defer func() { in.encoder = codec.Encoder{} }() // its buffer is as large as the largest frame
	return s.spool.ReadOverflow(id, func(n int, frame []byte) error {
		if n < in.next[id] {
			return nil
		}
		origin := store.Origin{ID: id, N: n}
		e := flush.Frame{Payload: frame}.Event()
		if e.Detail == nil {
			e.Detail = map[string]string{}
		}
		e.Detail[codec.DetailOverflow] = origin.String()
		frame, err := in.encoder.Encode(&e)
		if err == nil && !spool.Fits(len(frame), stats.SizeBytes) {
			frame, err = s.claim.Bodies.Put(origin, frame)
		}
		for ; err == nil; err = cmp.Or(makeRoom(), ctx.Err(), s.heldByOther()) {
			_, err = s.ring.Append(frame)
			if !errors.Is(err, ring.ErrFull) {
				in.note(origin, err == nil)
				break
			}
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errIntake, err)
		}
		return nil
	})
}

// errIntake marks a failure of the ring or the store, and not of one file.
var errIntake = errors.New("cannot take in an overflow file")

// heldByOther returns an error if no flush can free the ring's oldest frame.
func (s *service) heldByOther() error {
	stats, err := s.ring.Stats()
	cursors, listErr := cursor.List(s.ring)
	for _, c := range cursors {
		if c.Name != archiveName && !c.Passive && c.Seq < stats.First && stats.First <= stats.Last {
			return fmt.Errorf("%w: cursor %q is %d frames behind; run its reader, or delete %s.%[2]s.cursor",
				ring.ErrFull, c.Name, stats.Last-c.Seq, s.ring.Path())
		}
	}
	return errors.Join(err, listErr)
}

func (in *intake) note(o store.Origin, logged bool) {
	if logged {
		in.next[o.ID] = max(in.next[o.ID], o.N+1)
	}
}

// loadIntake reads the ring before the archives, since frames move that way.
func (s *service) loadIntake() error {
	in := intake{next: map[string]int{}, archived: map[string][]archive.Archive{}}
	stats, err := s.ring.Stats()
	for reader, seq := s.ring.NewReader(0), uint64(0); err == nil && seq < stats.Last; {
		frame, readErr := reader.Next()
		_, lapped := errors.AsType[*ring.LappedError](readErr)
		_, damaged := errors.AsType[*ring.DamageError](readErr)
		if readErr != nil && !lapped && !damaged {
			err = readErr
		}
		seq = max(seq, frame.Seq)
		in.note(store.StubOrigin(frame.Payload))
		if e, err := codec.Decode(frame.Payload); err == nil {
			in.note(store.ParseOrigin(e.Detail[codec.DetailOverflow]))
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	records, err := s.Store().LogInfos()
	if err != nil {
		return err
	}
	for _, record := range records {
		a := s.Store().Archive(record)
		contents, err := a.Contents()
		if err != nil {
			return err
		}
		for _, id := range contents.Summary.Overflows {
			if known := in.archived[id]; len(known) == 0 || known[len(known)-1] != a {
				in.archived[id] = append(known, a)
			}
		}
	}
	s.intake = in
	return nil
}
