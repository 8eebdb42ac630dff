package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/store"
)

// firstRelease returns a home and its bucket as the first release left them. That
// excluded /w/client/api, and withheld the session of /w/client-api too.
func firstRelease(t *testing.T) (*fleet, *machine) {
	const golden = "testdata/upload-v1/"
	f := newFleet(t)
	f.key = must1(filepath.Abs(golden + "key"))
	identities := must1(bucket.ReadIdentities([]string{f.key}))
	f.recipient = identities[0].(*age.X25519Identity).Recipient().String()
	for _, path := range must1(filepath.Glob(golden + "bucket/*.age")) {
		metadata := map[string]string{}
		for line := range strings.Lines(string(must1(os.ReadFile(path + ".metadata")))) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
			metadata[key] = value
		}
		f.Put("reel/"+metadata["reel-log"]+"/"+filepath.Base(path), must1(os.ReadFile(path)), metadata)
	}
	m := f.machine("REEL_RING_SIZE=64KiB")
	must(t, os.CopyFS(m.path("home"), os.DirFS(golden+"home")))
	// The ledgers are filed under the endpoint, which differs in each run.
	ledgers := bucket.StateOf(store.Store(m.path("home/store")), config.Upload{URL: "s3://bucket/reel", Endpoint: f.Endpoint})
	must(t, os.Rename(m.glob("home/store/uploads/*")[0], string(ledgers)))
	return f, m
}

func TestTheFirstReleasesHomeAndBucketOpenWhole(t *testing.T) {
	t.Parallel()
	f, m := firstRelease(t)
	want := string(must1(os.ReadFile("testdata/upload-v1/events.jsonl")))
	if got := m.reel("replay", "--json"); got != want {
		t.Error("the home has", got)
	}
	if got := f.pulled().eventNames(); got != "Withheld Withheld Transcript UserPromptSubmit" {
		t.Error("the bucket has", got)
	}
	m.wantGreen()
}

func TestWhatTheFirstReleaseWronglyWithheldGoesUp(t *testing.T) {
	t.Parallel()
	f, m := firstRelease(t)
	collector := f.pulled()
	for range 2 {
		m.reel("flush", "--once")
	}
	collector.reel("pull", "-i", f.key)
	for _, puller := range []*machine{collector, f.pulled()} {
		if got := puller.reel("replay", "--raw"); !strings.Contains(got, `"sibling"`) || strings.Contains(got, "classified") {
			t.Error("a pull gives", got)
		}
		puller.wantGreen()
	}
	if len(f.Keys()) != 4 {
		t.Error("the bucket has", f.Keys())
	}
	m.reel("doctor", "--bucket", "--deep")
	m.wantGreen()
}

func TestTheFirstReleasesBucketMendsItsHome(t *testing.T) {
	t.Parallel()
	f, m := firstRelease(t)
	must(t, os.Remove(m.segment()))
	m.reel("pull", "-i", f.key)
	m.reel("restore", "shop")
	// What was withheld from the bucket is still lost.
	m.fails("has lost 2 frames", "status")
}
