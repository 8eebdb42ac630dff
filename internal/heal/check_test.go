package heal

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fiveLogs returns the healer of five logs of a segment each, of which the last is damaged.
func fiveLogs(t *testing.T) *Healer {
	h := &Healer{Store: store.Store(t.TempDir())}
	payload, err := new(codec.Encoder).Encode(&codec.Event{Name: "Event"})
	must(t, err)
	for n := range 5 {
		claim, err := h.Store.ClaimPulled(store.LogInfo{ID: fmt.Sprintf("%032d", n), First: 1})
		must(t, err)
		_, err = claim.Archive.Fill(t.Context(), []flush.Frame{{Seq: 1, Payload: payload}})
		must(t, err)
		must(t, claim.Close())
	}
	segments, _ := filepath.Glob(string(h.Store) + "/archive/*/*.avro")
	content, err := os.ReadFile(segments[4])
	must(t, err)
	content[len(content)-20]++
	must(t, os.WriteFile(segments[4], content, 0o600))
	return h
}

func TestEachCheckGoesOnWhereTheLastStopped(t *testing.T) {
	h := fiveLogs(t)
	_, err := h.Check(t.Context(), Whole)
	must(t, err)
	must(t, h.Store.Clear(fmt.Sprintf("%032d", 4)))
	for round := range 5 {
		checked, err := h.Check(t.Context(), Pace{BudgetBytes: 1})
		must(t, err)
		if 4*checked.Bytes > checked.TotalBytes || h.Store.HasSuspects() != (round == 4) {
			t.Errorf("round %d: %+v", round, checked)
		}
	}
}

func TestWhatIsOverdueIsCheckedWhateverTheBudget(t *testing.T) {
	for age, wantAll := range map[time.Duration]bool{time.Hour: false, 6 * 24 * time.Hour: true, -24 * time.Hour: true} {
		h := fiveLogs(t)
		plan := schedule{Segments: map[string]time.Time{}}
		for n := range 5 {
			plan.Segments[fmt.Sprintf("%032d/%020d", n, 1)] = time.Now().Add(-age)
		}
		h.saveSchedule(plan)
		checked, err := h.Check(t.Context(), Pace{BudgetBytes: 1})
		must(t, err)
		if (checked.Bytes == checked.TotalBytes) != wantAll {
			t.Errorf("last checked %v ago: %+v", age, checked)
		}
	}
}

func TestOnlyAFullAccountRepaysADebt(t *testing.T) {
	gained := map[piece]bool{{transcript: "a", sizeBytes: 60}: true, {transcript: "b", sizeBytes: 40}: true, {transcript: "old", sizeBytes: 7}: false}
	for name, c := range map[string]struct {
		owed amount
		want bool
	}{
		"the same":                    {amount{frames: 2, bytes: 100}, true},
		"an event besides":            {amount{frames: 3, bytes: 100}, false},
		"an older generation besides": {amount{frames: 2, bytes: 150}, false},
		"only events":                 {amount{frames: 1}, false},
		"other content":               {amount{frames: 1, bytes: 60}, false},
	} {
		if got := (&history{pieces: gained}).repays("s", c.owed); got != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
