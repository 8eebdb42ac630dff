package config_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reel/reel/internal/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// configure returns the exclusions that a hook finds under those settings.
func configure(t *testing.T, h config.Home, text string) config.Exclusions {
	must(t, os.WriteFile(h.Config(), []byte(text), 0o600))
	exclusions, err := h.Exclusions()
	must(t, err)
	return exclusions
}

var goldenCovered = []config.Covered{
	{Folders: []string{"/data/secret", "/users/old/secret"}, Entrances: []string{"/trees/fix"}},
	{Patterns: []string{"/users/old/client-*"}},
}

func goldenHome(t *testing.T) config.Home {
	t.Setenv("HOME", "/users/u")
	h := config.Home(t.TempDir())
	must(t, os.WriteFile(h.Memory(), []byte(read(t, "testdata/excluded-v1.json")), 0o600))
	return h
}

func TestTheMemoryIsWrittenAsItsGoldenFile(t *testing.T) {
	h := config.Home(t.TempDir())
	t.Setenv("REEL_RECORD_EXCLUDE", "~/client-*")
	exclusions := configure(t, h, "record.exclude = ['~/secret']")
	must(t, exclusions.Remember(goldenCovered))
	if got := read(t, h.Memory()); got != read(t, "testdata/excluded-v1.json") {
		t.Error(got)
	}

	before, err := os.Stat(h.Memory())
	must(t, err)
	must(t, exclusions.Remember(goldenCovered))
	after, err := os.Stat(h.Memory())
	must(t, err)
	if !os.SameFile(before, after) {
		t.Error("it was written again with nothing new")
	}
}

func TestTheMemoryAppliesToEntriesThatAreInForce(t *testing.T) {
	for text, want := range map[string][]config.Covered{
		"record.exclude = ['~/secret', '~/client-*']": goldenCovered,
		"record.exclude = ['/users/u/secret/']":       goldenCovered[:1],
		"record.exclude = ['/trees/fix']":             {{}},
		"":                                            {},
	} {
		got, err := configure(t, goldenHome(t), text).Recall()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q recalls %v, %v", text, got, err)
		}
	}
}

func TestAMissingFileLeavesItsLastEntriesInForce(t *testing.T) {
	h := goldenHome(t)
	exclusions, err := h.Exclusions()
	if err != nil || !slices.Equal(exclusions.Paths(), config.Projects{"/users/u/secret"}) {
		t.Fatal(exclusions.Paths(), err)
	}

	must(t, configure(t, h, "record.exclude = []").Remember(nil))
	must(t, os.Remove(h.Config()))
	exclusions, err = h.Exclusions()
	if err != nil || len(exclusions.Entries) > 0 {
		t.Error("a lifted entry came back:", exclusions.Paths(), err)
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	const writers = 4
	exclusions := configure(t, config.Home(t.TempDir()), "record.exclude = ['/w']")
	var wg sync.WaitGroup
	for i := range writers {
		wg.Go(func() {
			if err := exclusions.Remember([]config.Covered{{Entrances: []string{fmt.Sprint("/trees/", i)}}}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	got, err := exclusions.Recall()
	if err != nil || len(got[0].Entrances) != writers {
		t.Error(got, err)
	}
}

func TestAMemoryThatCannotBeReadStopsRecording(t *testing.T) {
	for text, want := range map[string]string{"": "is damaged", `{"version":1,"entries":7}`: "is damaged", `{"version":2}`: "newer format"} {
		h := config.Home(t.TempDir())
		configure(t, h, "record.exclude = ['/w']")
		must(t, os.WriteFile(h.Memory(), []byte(text), 0o600))
		if _, err := h.Exclusions(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
		held, _ := h.Settings()
		must(t, os.Remove(h.Memory()))
		if h.Confirm(held) == nil {
			t.Error("a flusher would not see that it is put right")
		}
	}
}
