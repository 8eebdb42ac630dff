package importer

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reel/reel/internal/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeTree returns a new folder with the files.
func writeTree(t *testing.T, files map[string]string) string {
	dir := config.Resolve(t.TempDir())
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestOnlyLinksThatHideTranscriptsAreNamed(t *testing.T) {
	dir := writeTree(t, map[string]string{
		"projects/real/a.jsonl": "",
		"shared/b.jsonl":        "",
		"single/c.jsonl":        "",
		"notes/plan.md":         "",
		"secret/d.jsonl":        `{"cwd":"/w/secret"}`,
	})
	for link, target := range map[string]string{
		"folder":   "shared",
		"twice":    "shared",
		"c.jsonl":  "single/c.jsonl",
		"renamed":  "projects/real",
		"memory":   "notes",
		"e.jsonl":  "notes/plan.md",
		"excluded": "secret",
		"dangling": "gone",
	} {
		must(t, os.Symlink(filepath.Join(dir, target), filepath.Join(dir, "projects", link)))
	}
	folders := []string{dir + "/projects"}
	files, skipped := Find(folders, func(err error) { t.Error(err) })
	if len(files) != 1 {
		t.Error("a link was followed:", files)
	}
	got := UnfollowedLinks(skipped, folders, config.Projects{"/w/secret"}.Exclusions())
	want := []Link{{dir + "/projects/c.jsonl", dir + "/single/c.jsonl"}, {dir + "/projects/folder", dir + "/shared"}}
	if !slices.Equal(got, want) {
		t.Error("got", got)
	}
}

func TestASandboxCannotSwapItsFolderForALink(t *testing.T) {
	for link, target := range map[string]string{".cache/.gemini/tmp": "host/tmp", ".cache/.gemini": "host"} {
		dir := writeTree(t, map[string]string{"host/tmp/private.jsonl": ""})
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, link)), 0o700))
		must(t, os.Symlink(filepath.Join(dir, target), filepath.Join(dir, link)))
		var warning error
		files, _ := Find([]string{dir + "/.cache/.gemini/tmp"}, func(err error) { warning = err })
		if len(files) > 0 || !errors.Is(warning, ErrSandboxLink) {
			t.Errorf("with %s a link, found %v, %v", link, files, warning)
		}
	}
}

func TestWhatIsReelsOwn(t *testing.T) {
	const log = "0123456789abcdef0123456789abcdef"
	const ledger = "home/store/uploads/0123456789abcdef/" + log + ".jsonl"
	dir := writeTree(t, map[string]string{
		"home/store/archive/" + log + "/1.avro": "",
		"home/store/logs/" + log + ".json":      "",
		ledger:                                  "",
		"home/config.toml":                      "",
		"home/mine/s.jsonl":                     "",
		"renamed.jsonl":                         "REELRING",
		"other/archive/s.jsonl":                 "",
		"other/data.avro":                       "Obj\x01 of another program",
	})
	for name, want := range map[string]string{
		"home/store":        dir + "/home",
		ledger:              dir + "/home",
		"home/config.toml":  dir + "/home",
		"renamed.jsonl":     dir + "/renamed.jsonl",
		"home/mine/s.jsonl": "",
		"other":             "",
		"other/data.avro":   "",
	} {
		got := ""
		if own := findOwn(filepath.Join(dir, name)); own != nil {
			got = own.Path
		}
		if got != want {
			t.Errorf("%s belongs to %q, want %q", name, got, want)
		}
	}
	files, skipped := Find([]string{dir + "/home"}, func(err error) { t.Error(err) })
	if len(files) != 1 || len(ownAmong(skipped)) != 1 {
		t.Errorf("in the home, found %v and %v", files, ownAmong(skipped))
	}
}
