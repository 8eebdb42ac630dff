package index

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/repair"
)

func TestVersion2OfTheCache(t *testing.T) {
	session := archive.Session{ID: "a", Frames: 3, TranscriptBytes: 900, End: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
	want := Facts{Title: "Mend the build", Project: "/work/shop", SizeBytes: 600, Health: repair.NeedsRepair, Problem: "1 error"}
	golden := loadCache("testdata/v2.json", []archive.Session{session})
	if got, fresh := golden.get(session); !fresh || got != want {
		t.Errorf("read %+v, fresh %v", got, fresh)
	}
	path := filepath.Join(t.TempDir(), "sessions.json")
	c := loadCache(path, nil)
	c.put(session, want)
	c.save()
	written, _ := os.ReadFile(path)
	if text, err := os.ReadFile("testdata/v2.json"); err != nil || !bytes.Equal(written, text) {
		t.Errorf("wrote %s, %v", written, err)
	}
	session.Frames++
	if _, fresh := golden.get(session); fresh {
		t.Error("a session with a new frame is taken from the cache")
	}
}

// Version 1 describes a wiped transcript as it was left, and lists prompt histories.
func TestVersion1OfTheCacheIsMadeAgain(t *testing.T) {
	session := archive.Session{ID: "a", Frames: 3, TranscriptBytes: 900, End: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
	_, fresh := loadCache("testdata/v1.json", []archive.Session{session}).get(session)
	if fresh {
		t.Error("the old facts are used")
	}
}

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
