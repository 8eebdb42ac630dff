package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func firstFrame(t *testing.T, name string) flush.Frame {
	payload, err := new(codec.Encoder).Encode(&codec.Event{Time: time.Now(), Scope: "test", Name: name})
	check(t, err)
	return flush.Frame{Seq: 1, Payload: payload}
}

// claimedOnce returns a store whose log has the frame archived, and that log's ring, whose first frame is another.
func claimedOnce(t *testing.T, archived flush.Frame) (Store, spool.Spool, *ring.Ring, LogInfo) {
	home := t.TempDir()
	s := Store(filepath.Join(home, "store"))
	sp := spool.Spool(filepath.Join(home, "spool"))
	check(t, os.Mkdir(string(sp), 0o700))
	r, err := ring.Open(filepath.Join(string(sp), "ring"), ring.Options{SizeBytes: 1 << 20})
	check(t, err)
	t.Cleanup(func() { r.Close() })
	_, err = r.Append(firstFrame(t, "Ours").Payload)
	check(t, err)

	claim, err := s.Claim(sp, r)
	check(t, err)
	defer claim.Close()
	writer := claim.Archive.NewWriter(0)
	defer writer.Close()
	check(t, writer.Write(t.Context(), []flush.Frame{archived}))
	return s, sp, r, claim.LogInfo
}

func TestALogThatACopyWroteToSinceTheMatchIsNotClaimed(t *testing.T) {
	s, sp, r, matched := claimedOnce(t, firstFrame(t, "Theirs"))
	if _, err := s.claimMatched(matched, r, true); !errors.Is(err, errStaleMatch) {
		t.Fatal("the stale match gave", err)
	}
	claim, err := s.Claim(sp, r)
	check(t, err)
	defer claim.Close()
	if claim.ForkedFrom != matched.ID || claim.First != 1 {
		t.Errorf("the claim is of %+v", claim.LogInfo)
	}
}

func TestARecapturedFrameForksNoLog(t *testing.T) {
	standIn, err := flush.Recaptured.For(flush.Frame{Seq: 1, Lost: true})
	check(t, err)
	s, sp, r, matched := claimedOnce(t, standIn)
	claim, err := s.Claim(sp, r)
	check(t, err)
	defer claim.Close()
	if claim.ID != matched.ID {
		t.Errorf("the claim is of %+v", claim.LogInfo)
	}
}
