package exclude_test

import (
	"os"
	"slices"
	"testing"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/record/exclude"
)

// disk has a repository /repo with the worktree /tree, and links /link to /data and /door to /repo.
func disk(t *testing.T, entry string) (root string, exclusions config.Exclusions) {
	root = config.Resolve(t.TempDir())
	write(t, root+"/repo/.git/worktrees/one/gitdir", root+"/tree/.git\n")
	write(t, root+"/repo/part/file", "")
	write(t, root+"/tree/.git", "gitdir: "+root+"/repo/.git/worktrees/one\n")
	write(t, root+"/tree/part/sub/file", "")
	write(t, root+"/data/file", "")
	must(t, os.Symlink("data", root+"/link"))
	must(t, os.Symlink("repo", root+"/door"))
	write(t, root+"/home/config.toml", "record.exclude = ['"+root+entry+"']")
	exclusions, err := config.Home(root + "/home").Exclusions()
	must(t, err)
	return root, exclusions
}

func excludes(exclusions config.Exclusions, dir string) bool {
	return exclude.NewMatcher(exclusions, nil).Excludes(exclude.Session{Folders: []string{dir}})
}

func TestWhatWasCoveredStaysCovered(t *testing.T) {
	for _, c := range []struct {
		// With no folder seen, there is a survey.
		entry, seen, later string
		want               bool
	}{
		{"/repo", "/tree/part/sub", "/tree/other", true},
		{"/repo", "/tree/part/sub", "/tree-not", false},
		{"/repo", "", "/tree", true},
		{"/repo", "/door/part", "/door", true},
		{"/repo/part", "/tree/part/sub", "/tree/part", true},
		{"/repo/part", "/tree/part/sub", "/tree", false},
		{"/repo/part", "", "/tree/part", true},
		{"/link", "/elsewhere", "/data/sub", true},
		{"/li*", "/elsewhere", "/data/sub", true},
		{"/**/repo", "/tree/part", "/tree", true},
	} {
		root, exclusions := disk(t, c.entry)
		if c.seen == "" {
			must(t, exclude.Survey(exclusions))
		} else {
			excludes(exclusions, root+c.seen)
		}
		for _, name := range []string{"/tree", "/repo/.git/worktrees", "/link", "/door"} {
			must(t, os.RemoveAll(root+name))
		}
		if got := excludes(exclusions, root+c.later); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestARepositoryAtAWorktreesPathKeepsItsOwnWorktrees(t *testing.T) {
	root, exclusions := disk(t, "/repo")
	must(t, exclude.Survey(exclusions))
	if got := exclude.Lingering(exclusions); len(got) > 0 {
		t.Error("while it is a worktree:", got)
	}
	must(t, os.RemoveAll(root+"/tree"))
	must(t, os.RemoveAll(root+"/repo/.git/worktrees"))
	write(t, root+"/tree/.git/worktrees/two/gitdir", root+"/other/.git\n")
	write(t, root+"/other/.git", "gitdir: "+root+"/tree/.git/worktrees/two\n")
	if !excludes(exclusions, root+"/tree") || excludes(exclusions, root+"/other") {
		t.Error("it should exclude the old path, and only that")
	}
	if got := exclude.Lingering(exclusions); !slices.Equal(got, []string{root + "/tree"}) {
		t.Error("it names", got)
	}
}
