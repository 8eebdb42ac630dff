package exclude_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/record/exclude"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestFolders(t *testing.T) {
	root := config.Resolve(t.TempDir())
	write(t, root+"/real/secret/file", "")
	write(t, root+"/odd[1]/file", "")
	write(t, root+"/odd1/file", "")
	must(t, os.Symlink("real", root+"/link"))
	// A repository below an excluded folder, with a worktree that is there and one that is deleted.
	write(t, root+"/work/a/repo/.git/worktrees/one/gitdir", root+"/trees/one/.git\n")
	write(t, root+"/work/a/repo/.git/worktrees/two/gitdir", "../../../../../../trees/two/.git\n")
	write(t, root+"/work/a/repo/part/file", "")
	write(t, root+"/trees/one/.git", "gitdir: ../../work/a/repo/.git/worktrees/one\n")
	write(t, root+"/trees/one/part/file", "")
	write(t, root+"/bare.git/worktrees/three/gitdir", root+"/trees/three/.git\n")
	write(t, root+"/trees/three/.git", "gitdir: "+root+"/bare.git/worktrees/three\n")

	for _, c := range []struct {
		entry, dir string
		want       bool
	}{
		{"/real/secret", "/real/secret/gone/deeper", true},
		{"/real/secret", "/real/secret-not", false},
		{"/real/secret", "/real", false},
		{"/real/secret", "/link/secret", true},
		{"/link/secret", "/real/secret", true},
		{"/Link/SECRET", "/real/secret", true},
		{"/Soci\u00e9t\u00e9", "/Socie\u0301te\u0301/x", true},
		{"/Socie\u0301te\u0301", "/Soci\u00e9t\u00e9/x", true},
		{"/odd[1]", "/odd[1]", true},
		{"/odd[1]", "/odd1", false},
		{"/*/secret", "/gone/secret/x", true},
		{"/*/secret", "/a/b/secret", false},
		{"/**/secret", "/a/b/secret", true},
		{"/link/**/x", "/real/secret/x", true},
		{"/work", "/trees/one/part", true},
		{"/work", "/trees/two", true},
		{"/work", "/trees", false},
		{"/work/a/repo/part", "/trees/one/part", true},
		{"/work/a/repo/part", "/trees/one", false},
		{"/bare.git", "/trees/three", true},
	} {
		for _, recorded := range []bool{false, true} {
			s := exclude.NewMatcher(config.Projects{root + c.entry}.Exclusions(), nil)
			if got := s.Excludes(exclude.Session{Folders: []string{root + c.dir}, Recorded: recorded}); got != c.want {
				t.Errorf("%s, recorded %v: %s is excluded: %v", c.entry, recorded, c.dir, got)
			}
		}
	}
}

func TestAnAliasCountsOnlyWhereTheFolderIsNotKnown(t *testing.T) {
	aliases := func(exclude.Session) []agent.Alias {
		return []agent.Alias{{
			Of:    func(dir string) bool { return dir == "/w/client/api" || dir == "/w/client-api" },
			Below: func(dir string) bool { return dir == "/w/client" },
		}}
	}
	for _, c := range []struct {
		entry            string
		folders, visited []string
		want             bool
	}{
		{"/w/client/api", nil, nil, true},
		{"/w/client/api", []string{"/w/client-api"}, nil, false},
		{"/w/client/api", []string{"/w"}, nil, true},
		{"/w/client/api", []string{"/w"}, []string{"/w/client-api"}, false},
		{"/w/client", nil, nil, true},
		{"/w/client", []string{"/w"}, nil, false},
		{"/w/client", []string{"/w"}, []string{"/w/client/api"}, true},
		{"/w/other", []string{"/w/client-api"}, []string{"/w/other"}, false},
	} {
		if got := exclude.NewMatcher(config.Projects{c.entry}.Exclusions(), aliases).Excludes(exclude.Session{Folders: c.folders, Visited: c.visited}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestWhatALineSays(t *testing.T) {
	for line, want := range map[string]string{
		`{"type":"user","cwd":"/a"}`:                                                   "[/a] ",
		"\ufeff" + `{"payload":{"cwd":"/a"}}` + "\r\n":                                 "[/a] ",
		`{"message":{"input":{"cwd":"/a"}}}`:                                           "[] ",
		`  "projectHash": "abc",`:                                                      "[] abc",
		`{"sessionId":"s","projectHash":"abc"}`:                                        "[] abc",
		`{"text":"**Workspace Directories:**\n  - /a"}`:                                "[] ",
		`{"text":"<session_context>**Workspace Directories:**\n  - /a\u00e9\n  - /b"}`: "[/aé] ",
	} {
		var session exclude.Session
		session.AddLine([]byte(line))
		if got := fmt.Sprint(session.Folders, " ", session.ProjectHash); got != want {
			t.Errorf("%s gives %q", line, got)
		}
	}
}

// Wherever a payload is cut off after its folder, the folder is known.
func FuzzInPayload(f *testing.F) {
	f.Add(`,"prompt":"cut o`)
	f.Add(`,"workspace_roots":["/b",`)
	f.Add("\xff{[")
	f.Fuzz(func(t *testing.T, rest string) {
		var session exclude.Session
		session.AddLine([]byte(rest))
		if got := exclude.InPayload([]byte("\ufeff" + `{"cwd":"/a"` + rest)); !slices.Contains(got.Folders, "/a") {
			t.Error(got)
		}
	})
}
