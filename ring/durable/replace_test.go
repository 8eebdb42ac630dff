package durable_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/reel/reel/ring/durable"
)

func TestAReplacementIsWholeOrAbsent(t *testing.T) {
	refused := errors.New("refused")
	for name, c := range map[string]struct {
		options  durable.ReplaceOptions
		keepMode bool
		fillErr  error
		want     string
		wantMode fs.FileMode
	}{
		"private by default": {want: "new", wantMode: 0o600},
		"with the old mode":  {keepMode: true, want: "new", wantMode: 0o640},
		"a cache":            {options: durable.ReplaceOptions{NoSync: true}, want: "new", wantMode: 0o600},
		"the fill fails":     {fillErr: refused, want: "old", wantMode: 0o640},
		"not ready":          {options: durable.ReplaceOptions{Ready: func() error { return refused }}, want: "old", wantMode: 0o640},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "file")
			if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Chmod(path, 0o640)); err != nil {
				t.Fatal(err)
			}
			if c.keepMode {
				c.options.Like, _ = os.Stat(path)
			}
			err := durable.ReplaceWith(path, c.options, func(f *os.File) error {
				_, err := f.WriteString("new")
				return errors.Join(err, c.fillErr)
			})
			text, _ := os.ReadFile(path)
			info, _ := os.Stat(path)
			left, _ := os.ReadDir(dir)
			if errors.Is(err, refused) != (c.want == "old") || string(text) != c.want || info.Mode() != c.wantMode || len(left) != 1 {
				t.Errorf("got %q with mode %v, among %d files: %v", text, info.Mode(), len(left), err)
			}
		})
	}
}
