package daemon

import (
	"io"
	"testing"
	"time"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/internal/spool"
)

// drainedTwice has a lock held across the start of a second drain, and returns how many logs there then are.
func drainedTwice(t *testing.T, hold func(*Flusher, *spool.Writer) (io.Closer, error), held time.Duration) int {
	f := newFlusher(t, "")
	w, err := f.Writer(t.Context())
	must(t, err)
	defer w.Ring.Close()
	put(t, w, 1, 100)
	must(t, w.Drain())
	put(t, w, 1, 100)

	lock, err := hold(f, w)
	must(t, err)
	defer lock.Close()
	release := time.AfterFunc(held, func() { lock.Close() })
	defer release.Stop()
	must(t, w.Drain())

	awaitArchived(t, w, 2)
	logs, err := f.Store().LogInfos()
	must(t, err)
	return len(logs)
}

func holdClaim(f *Flusher, w *spool.Writer) (io.Closer, error) {
	return f.Store().Claim(w.Spool, w.Ring)
}

func holdCursor(_ *Flusher, w *spool.Writer) (io.Closer, error) {
	return cursor.Open(w.Ring, archiveName, cursor.Options{})
}

func TestAClaimThatOutlivesTheSpoolsLockForksNoLog(t *testing.T) {
	if logs := drainedTwice(t, holdClaim, 200*time.Millisecond); logs != 1 {
		t.Errorf("there are %d logs", logs)
	}
}

func TestACursorThatOutlivesTheSpoolsLockFailsNoDrain(t *testing.T) {
	if logs := drainedTwice(t, holdCursor, 200*time.Millisecond); logs != 1 {
		t.Errorf("there are %d logs", logs)
	}
}

func TestAClaimThatIsKeptForksTheLog(t *testing.T) {
	if logs := drainedTwice(t, holdClaim, time.Hour); logs != 2 {
		t.Errorf("there are %d logs", logs)
	}
}
