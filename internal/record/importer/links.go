package importer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/record/capture"
)

// maxLinkEntries bounds the search behind one link, which may lead to the whole disk.
const maxLinkEntries = 10_000

// ErrSandboxLink reports a link in the place of the folder that an agent's sandbox writes to.
var ErrSandboxLink = errors.New("leads through a link that a sandbox could have made; delete the link")

// Link is a symbolic link inside a folder, with transcripts behind it.
//
// An import never follows one: a sandbox that can write to the folder could aim it
// at the host's files. A person who trusts the link names its Target instead.
type Link struct {
	Path string
	// Target has no link in it.
	Target string
}

// UnfollowedLinks returns the links among the skipped paths that hide transcripts,
// apart from those that lead into the covered folders or only to excluded projects.
func UnfollowedLinks(skipped, covered []string, excluded config.Exclusions) []Link {
	var links []Link
	for _, path := range skipped {
		info, err := os.Lstat(path)
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		target, err := filepath.EvalSymlinks(path)
		if err != nil || config.Paths(covered).Has(target) {
			continue
		}
		known := slices.ContainsFunc(links, func(l Link) bool { return l.Target == target })
		if !known && hasTranscripts(target, excluded) {
			links = append(links, Link{Path: path, Target: target})
		}
	}
	return links
}

func hasTranscripts(target string, excluded config.Exclusions) bool {
	found := false
	entries := 0
	_ = filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error { // what cannot be read cannot be imported
		if err == nil && isTranscript(path, entry) {
			file := File{Request: capture.Request{Path: path}}
			_, wanted := Split([]File{file}, excluded)
			found = len(wanted) > 0
		}
		entries++
		if found || entries == maxLinkEntries {
			return filepath.SkipAll
		}
		return nil
	})
	return found
}
