package hook

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/reel/reel/internal/spool"
)

func TestEndlessInputIsRefusedAndCounted(t *testing.T) {
	endless, err := os.Open("/dev/zero")
	if err != nil {
		t.Fatal(err)
	}
	defer endless.Close()
	_, _, cause := readInput(int(endless.Fd()), time.Now().Add(time.Hour))
	s := spool.Spool(t.TempDir())
	noteErr := s.NoteDropped(cause)
	if backlog, err := s.Backlog(); errors.Join(noteErr, err) != nil || backlog.Dropped["too-large"] != 1 {
		t.Fatal(cause, noteErr, backlog, err)
	}
}
