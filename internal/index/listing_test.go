package index

import (
	"maps"
	"testing"

	"github.com/reel/reel/flush/archive"
)

func TestPrefixes(t *testing.T) {
	want := map[string]string{
		"019d7e3e-fae8-7a02-86dc": "019d7e3e-f", "019d7e3e-0164-79d1-af76": "019d7e3e-0", "5632e712-bdd3-4fd5-baac": "5632e712",
		"deploy-42": "deploy-42", "a-long-name-for-a-run": "a-long-name-for-a-run", "a-long-name-for-a-run-22": "a-long-name-for-a-run-",
		"日本語の長いセッション": "日本語",
	}
	var sessions []archive.Session
	for id := range want {
		sessions = append(sessions, archive.Session{ID: id})
	}
	if got := Prefixes(sessions); !maps.Equal(got, want) {
		t.Error(got)
	}
}
