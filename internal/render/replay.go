package render

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
)

// reopenInterval is how soon a follower notices a new ring or log.
const reopenInterval = time.Second

// Replay prints the events that its fields pick. Empty fields pick all.
type Replay struct {
	archive.Filter
	Log, Scope, Event string
	DunbarLayer       *int32
	Format            Format
	// Warn is told of frames that the archive has lost. Each is printed as a tombstone.
	Warn func(error)

	out  *bufio.Writer
	next map[string]uint64 // for each log
}

// SkipOld makes the first Print start that many frames from the end of each log that has
// a ring, and leave out the other logs. It reports whether that passes over any frame.
func (r *Replay) SkipOld(view *store.View, frames uint64) (skipped bool, err error) {
	r.next = map[string]uint64{}
	for _, log := range view.Logs {
		last, err := log.Last()
		if err != nil {
			return false, err
		}
		if log.Ring != nil {
			last -= min(last, frames)
		}
		r.next[log.ID] = last + 1
		skipped = skipped || last > 0
	}
	return skipped, nil
}

// Print writes what has been recorded since the last call, log by log.
func (r *Replay) Print(w io.Writer, view *store.View) error {
	if r.out == nil {
		r.out = bufio.NewWriterSize(w, 256<<10)
	}
	if r.next == nil {
		r.next = map[string]uint64{}
	}
	for _, log := range view.Logs {
		if strings.HasPrefix(log.ID, r.Log) {
			if err := r.printLog(log); err != nil {
				return errors.Join(err, r.out.Flush())
			}
		}
	}
	return r.out.Flush()
}

func (r *Replay) printLog(log store.Log) error {
	filter := r.Filter
	filter.From = max(filter.From, r.next[log.ID])
	last, err := log.Last()
	if err != nil || last < filter.From {
		return err
	}
	r.next[log.ID] = last + 1
	for e, err := range log.Events(filter) {
		if e.Seq > last {
			break
		}
		if lost, ok := errors.AsType[*archive.LostError](err); ok {
			r.Warn(err)
			err = r.printLost(&log, lost)
		} else if err == nil {
			err = r.print(&log, &e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Replay) printLost(log *store.Log, lost *archive.LostError) (err error) {
	for seq := lost.First; seq <= lost.Last && err == nil && r.Session == ""; seq++ {
		e := flush.Frame{Seq: seq, Lost: true}.Event()
		err = r.print(log, &e)
	}
	return err
}

func (r *Replay) print(log *store.Log, e *codec.Event) error {
	if cmp.Or(r.Scope, e.Scope) != e.Scope || cmp.Or(r.Event, e.Name) != e.Name || r.DunbarLayer != nil && *r.DunbarLayer != e.DunbarLayer {
		return nil
	}
	return r.Format(r.out, log, e)
}

// Follow prints, and goes on printing new events until ctx ends. Those in the ring
// are shown at once, before they are synced.
func (r *Replay) Follow(ctx context.Context, w io.Writer, open func() (*store.View, error)) error {
	for ctx.Err() == nil {
		view, err := open()
		if err != nil {
			return err
		}
		round, cancel := context.WithTimeout(ctx, reopenInterval)
		for err = r.Print(w, view); err == nil && round.Err() == nil; err = r.Print(w, view) {
			r.await(round, view)
		}
		cancel()
		err = errors.Join(err, view.Close())
		if err != nil {
			return err
		}
	}
	return nil
}

// await returns when any ring has a new frame, or ctx ends.
func (r *Replay) await(ctx context.Context, view *store.View) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var wg sync.WaitGroup
	for _, log := range view.Logs {
		if log.Ring != nil && strings.HasPrefix(log.ID, r.Log) {
			wg.Go(func() {
				if log.Ring.Wait(ctx, max(r.next[log.ID], r.From, 1)) == nil {
					cancel()
				}
			})
		}
	}
	<-ctx.Done()
	wg.Wait()
}
