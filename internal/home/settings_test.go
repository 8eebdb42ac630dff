package home_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/internal/home"
)

func load(t *testing.T, text string) (home.Settings, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return home.Home(dir).Settings()
}

func TestSettingsAsUsersSaveThem(t *testing.T) {
	for _, text := range []string{
		"[ring]\nsize = \"4MiB\"\n", "\ufeff[ring]\r\n\r\nsize = \"4 mib\"", "ring.size = 4194304", "[ring]\nsize = '4194.304kb'",
	} {
		if s, err := load(t, text); err != nil || s.Ring.Size.Bytes != 4<<20 {
			t.Errorf("%q: got %d, %v", text, s.Ring.Size.Bytes, err)
		}
	}
}

func TestAMistakeNamesItsKeyAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"[ring]\n\nsiez = \"1MiB\"":       `line 3: unknown setting "ring.siez"`,
		"\n[rnig]\nsize = 1":              `line 2: unknown setting "rnig"`,
		"[ring]\r\nsize = \"lots\"\r\n":   "line 2: `size = \"lots\"`: \"lots\" is not a size",
		"[ring]\nsize = 12":               "line 2: `size = 12`",
		"[ring]\nsize = true":             "line 2: `size = true`",
		"[ring]\nsize = [1]":              "line 2: `size = [1]`",
		"[ring]\nsize = 64MiB":            "line 2: `size = 64MiB`",
		"[flush]\nidle = \"soon\"":        "line 2: `idle",
		"[transcripts]\nfolders = \"/a\"": "line 2: `folders = \"/a\"`: must be a list",
		"[ring\n":                         "line 1: `[ring`",
		"\xff\xfe[\x00r\x00":              "save it as UTF-8",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestTheEnvironmentWins(t *testing.T) {
	t.Setenv("HOME", "/users/u")
	t.Setenv("REEL_RING_SIZE", "1MiB")
	t.Setenv("REEL_TRANSCRIPTS_FOLDERS", "/a:~/b")
	s, err := load(t, "ring.size = '2MiB'\ntranscripts.folders = ['/c']")
	if err != nil || s.Ring.Size.Bytes != 1<<20 || !slices.Equal(s.Transcripts.Folders, home.Paths{"/a", "/users/u/b"}) {
		t.Fatal(s, err)
	}
	t.Setenv("REEL_RING_SIZE", "big")
	if _, err := load(t, ""); err == nil || !strings.HasPrefix(err.Error(), "REEL_RING_SIZE: ") {
		t.Fatal(err)
	}
}
