package importer

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/ring/durable"
)

const (
	// magicBytes covers the mark that any of Reel's files opens with, and headBytes the header of a segment.
	magicBytes = 32
	headBytes  = 64 << 10
	// maxOwnDepth is how far below a store its deepest file lies: lake/data/main/TABLE/FILE.
	maxOwnDepth = 5
)

var (
	logName    = regexp.MustCompile(`^[0-9a-f]{32}$`)
	framesPath = regexp.MustCompile(`(/ring|\.frames|\.avro|\.avro\.age)$`)
	ledgerPath = regexp.MustCompile(`/uploads/[0-9a-f]{16}/[0-9a-f]{32}\.jsonl$`)
)

// ownKind is a kind of file or folder that Reel itself writes.
type ownKind int

const (
	ownHome ownKind = iota
	ownStore
	ownSpool
	ownSegment
	ownRing
	ownOverflow
	ownCursor
	ownObject
	ownKey
)

// OwnError reports a path that Reel itself wrote. Its sessions are frames already,
// and importing it as a transcript would record junk.
type OwnError struct {
	// Path is the home, store or spool that the named path is in, or else the file itself.
	Path string
	kind ownKind
}

func (e *OwnError) Error() string {
	return e.Path + " is " + ownKinds[e.kind].title + ", and not an agent's transcript"
}

// checkNotOwn returns an *OwnError if a path, which has no link in it, is Reel's own.
func checkNotOwn(path string) error {
	if own := findOwn(path); own != nil {
		return own
	}
	return nil
}

func findOwn(path string) *OwnError {
	dir := path
	for range maxOwnDepth + 1 {
		if own := ownFolder(dir); own != nil {
			return own
		}
		dir = filepath.Dir(dir)
	}
	// Other files may lie in a home, so only those count that Reel puts there.
	parent := filepath.Dir(path)
	name := filepath.Base(path)
	switch {
	case (name == "config.toml" || name == "excluded.json" || name == "installs") && isHome(parent):
		return &OwnError{Path: parent, kind: ownHome}
	case filepath.Base(parent) == "installs" && isHome(filepath.Dir(parent)):
		return &OwnError{Path: filepath.Dir(parent), kind: ownHome}
	}
	if kind, found := kindOfFile(path); found {
		return &OwnError{Path: path, kind: kind}
	}
	return nil
}

// ownAmong returns the homes, stores, spools and loose files of Reel's that the skipped paths belong to.
func ownAmong(skipped []string) []*OwnError {
	var found []*OwnError
	checked := map[string]bool{}
	for _, path := range skipped {
		holdsFrames := framesPath.MatchString(path)
		if !holdsFrames || checked[filepath.Dir(path)] {
			continue
		}
		own := findOwn(path)
		if own == nil {
			continue
		}
		// Only loose files that can be read have a remedy each.
		checked[filepath.Dir(path)] = own.kind == ownObject || own.Path != path
		known := slices.ContainsFunc(found, func(other *OwnError) bool { return *other == *own })
		if !known {
			found = append(found, own)
		}
	}
	return found
}

// ownFolder returns nil unless dir is a store or a spool.
func ownFolder(dir string) *OwnError {
	own := &OwnError{Path: dir}
	usualName := ""
	switch {
	case isStore(dir):
		own.kind = ownStore
		usualName = "store"
	case isSpool(dir):
		own.kind = ownSpool
		usualName = "spool"
	default:
		return nil
	}
	if filepath.Base(dir) == usualName {
		return &OwnError{Path: filepath.Dir(dir), kind: ownHome}
	}
	return own
}

// HomeAt reports whether a path is the very folder of a home, and returns that without links.
func HomeAt(path string) (config.Home, bool) {
	absolute, err := filepath.Abs(path)
	resolved := config.Resolve(absolute)
	return config.Home(resolved), err == nil && isHome(resolved)
}

func isHome(dir string) bool {
	return isStore(filepath.Join(dir, "store")) || isSpool(filepath.Join(dir, "spool"))
}

func isStore(dir string) bool {
	entries, _ := os.ReadDir(filepath.Join(dir, "archive")) // other programs have such a folder too
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return logName.MatchString(entry.Name()) && has(dir, "logs/"+entry.Name()+".json")
	})
}

// isSpool asks for more than a ring, which may have been copied to any folder.
func isSpool(dir string) bool {
	return has(dir, "ring") && has(dir, "log-id") || has(dir, "overflow") && has(dir, "overflow.tally")
}

func has(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// kindOfFile knows Reel's files by their first bytes, under any name.
func kindOfFile(path string) (ownKind, bool) {
	start := readHead(path, magicBytes)
	opens := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	headHas := func(text string) bool { return bytes.Contains(readHead(path, headBytes), []byte(text)) }
	switch {
	case opens("Obj\x01") && headHas("reel.format"):
		return ownSegment, true
	case opens("REELRING"):
		return ownRing, true
	case opens("REELOVF1"):
		return ownOverflow, true
	case opens("REELCURS"):
		return ownCursor, true
	case opens("age-encryption.org/"):
		return ownObject, true
	case opens("AGE-SECRET-KEY-"), opens("# created: ") && headHas("\nAGE-SECRET-KEY-"):
		return ownKey, true
	default:
		return 0, false
	}
}

// readHead returns nothing for a path that is no readable file.
func readHead(path string, limitBytes int64) []byte {
	file, _, err := durable.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, limitBytes))
	return head
}
