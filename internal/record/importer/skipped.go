package importer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/internal/config"
)

// Skipped is what the folders of an import hold apart from transcripts.
type Skipped struct {
	// Own are Reel's own files and folders, whose sessions must be brought over another way.
	Own []*OwnError
	// Links hide transcripts.
	Links []Link
	// Others are the remaining files.
	Others []string
}

// Explain sorts out the paths that Find skipped when it was given the named ones, for an import into the home h.
func Explain(skipped, named []string, h config.Home, excluded config.Exclusions) Skipped {
	var roots []string
	for _, path := range named {
		absolute, _ := filepath.Abs(path) // Find has warned of any failure
		roots = append(roots, config.Resolve(cmp.Or(absolute, "/")))
	}
	s := Skipped{Others: slices.Clone(skipped)}
	for _, own := range ownAmong(skipped) {
		s.Others = slices.DeleteFunc(s.Others, func(path string) bool { return strings.HasPrefix(path+"/", own.Path+"/") })
		// A folder such as ~ holds this home too, and that is no mistake.
		if !own.Within(h) || slices.Contains(roots, own.Path) {
			s.Own = append(s.Own, own)
		}
	}
	s.Links = UnfollowedLinks(s.Others, roots, excluded)
	for _, link := range s.Links {
		s.Others = slices.DeleteFunc(s.Others, func(path string) bool { return path == link.Path })
	}
	return s
}
