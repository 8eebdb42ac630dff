package upload_test

import (
	"fmt"
	"testing"

	"github.com/reel/reel/flush/upload"
)

func TestALaterCopyTakesThePlaceOfAReceipt(t *testing.T) {
	chain, err := upload.Ledger("testdata/v1-copies.ledger").Receipts(1)
	must(t, err)
	if len(chain) != 2 || chain[0].Copy != 1 || fmt.Sprint(chain[0].Withheld) != "[{4 4}]" || chain[0].StandIns != 0 || chain[1].First != 10 {
		t.Fatalf("%+v", chain)
	}
	for sent, want := range map[string]bool{"s1": true, "s3": true, "forged": false} {
		if chain[0].Vouches(upload.Metadata{FramesSHA256: "f3", SentSHA256: sent}) != want {
			t.Errorf("it should vouch for %s: %v", sent, want)
		}
	}
}
