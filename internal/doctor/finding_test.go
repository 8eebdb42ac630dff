package doctor

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/reel/reel/internal/bucket"
)

func TestADiagnosisSortsItsFindingsInJSON(t *testing.T) {
	var d Diagnosis
	d.check(nil, errors.New("broken"), errors.New("broken"))
	d.problem("full", "free some space")
	d.note("waiting")
	d.add(Finding{Detector: Orphan, Text: "gone", Remedy: "send it", Log: "l"})
	got, err := json.Marshal(&d)
	want := `{"findings":[{"detector":"orphan","problem":"gone","next":"send it","log":"l"}],"problems":["broken","full; free some space"],` +
		`"notes":["waiting"],"recording":null,"objects":0,"bodies_checked":0,"checked_bytes":0,"archive_bytes":0}`
	if err != nil || string(got) != want {
		t.Errorf("%s: %v", got, err)
	}
	if lines := d.Problems().Strings(); !slices.Equal(lines, []string{"broken", "full; free some space", "orphan: gone; send it"}) {
		t.Error(lines)
	}
}

func TestEveryFaultOfTheBucketHasADetectorAndARemedy(t *testing.T) {
	for kind := bucket.Stray; kind <= bucket.MissingHistory; kind++ {
		for uploader := bucket.UnknownUploader; uploader <= bucket.OtherHome; uploader++ {
			var all Findings
			all.addFaults([]bucket.Fault{{Kind: kind, Uploader: uploader}})
			if all[0].Detector == "" || all[0].Remedy == "" {
				t.Errorf("kind %d from uploader %d: %+v", kind, uploader, all[0])
			}
		}
	}
}

func TestOnlyTheBucketsFindingsOutlastAnOutage(t *testing.T) {
	now := Findings{{Text: "found again", Log: "l"}}
	now.keepEarlier(Findings{{Text: "found again", Log: "l", Remedy: "old"}, {Text: "in the bucket", Log: "l"}, {Text: "local"}})
	if lines := now.Strings(); !slices.Equal(lines, []string{"found again", "in the bucket"}) {
		t.Error(lines)
	}
}
