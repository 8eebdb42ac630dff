package daemon

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/internal/spool"
)

// importing returns a writer to a ring of 4 MiB, and what stops the draining behind it.
func importing(t *testing.T) (f *Flusher, w *spool.Writer, stop func()) {
	f = newFlusher(t, "")
	must(t, os.WriteFile(f.Home.Config(), []byte("[ring]\nsize = \"4MiB\"\n"), 0o600))
	f = f.reloaded()
	w, err := f.Writer(t.Context())
	must(t, err)
	t.Cleanup(func() { w.Ring.Close() })
	must(t, w.Drain())
	stop = f.drainInBackground(t.Context(), w)
	t.Cleanup(stop)
	return f, w, stop
}

func put(t *testing.T, w *spool.Writer, events, payloadBytes int) {
	for range events {
		must(t, w.Put(&codec.Event{Time: time.Now(), Scope: "test", Name: "Event", Payload: make([]byte, payloadBytes)}))
	}
}

func awaitArchived(t *testing.T, w *spool.Writer, seq uint64) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(waitPoll) {
		position, _ := spool.Position(w.Ring, archiveName)
		if position == seq {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the archive is at %d, and not at %d", position, seq)
		}
	}
}

func TestATurnEndsByItselfWithAllArchived(t *testing.T) {
	_, w, stop := importing(t)
	put(t, w, 1, 1000)
	put(t, w, 1, backgroundDrainBytes)
	awaitArchived(t, w, 2)
	stop()
	if w.Spool.Locked() {
		t.Error("the lock is still held")
	}
}

func TestAWriterGoesRoundTheRingAndPastItWhileItIsDrained(t *testing.T) {
	f, w, stop := importing(t)
	put(t, w, 100, 100<<10)
	put(t, w, 1, 5<<20)
	put(t, w, 100, 100<<10)
	must(t, w.Flush())
	stop()
	must(t, w.DrainErr)
	must(t, f.Drain(t.Context(), w.Spool))
	awaitArchived(t, w, 201)
}

func TestTheLockIsLeftToAFlusherThatWaitsForIt(t *testing.T) {
	_, w, stop := importing(t)
	resident, err := w.Spool.Reside()
	must(t, err)
	defer resident.Close()
	put(t, w, 2, backgroundDrainBytes)
	time.Sleep(50 * backlogPoll)
	stop()
	if position, _ := spool.Position(w.Ring, archiveName); position != 0 {
		t.Errorf("the import has archived %d frames itself", position)
	}
}

func TestALullIsNoticed(t *testing.T) {
	f := newFlusher(t, "")
	record(t, f, 1)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, f.withService(f.ownSpool(), []string{archiveName}, func(s *service) error {
		s.awaitLull(ctx)
		return ctx.Err()
	}))
}
