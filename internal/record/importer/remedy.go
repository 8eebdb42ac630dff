package importer

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/term"
)

// The parts of a segment's name and header that say where in a store it goes.
var (
	segmentName = regexp.MustCompile(`^(\d{20}(?:_\d+)?)\.avro`)
	segmentLog  = regexp.MustCompile(`reel\.log@([0-9a-f]{32})`) // @ is the length, 32, in Avro
)

const (
	firstSegment = "00000000000000000001"
	pullCommand  = "REEL_UPLOAD_URL=s3://BUCKET/PREFIX reel pull --identity KEYFILE"
)

// ownKinds has, for each kind, its name for a person and its path in a home.
var ownKinds = map[ownKind]struct{ title, path string }{
	ownHome:     {title: "a Reel home"},
	ownStore:    {title: "a Reel store", path: "store"},
	ownSpool:    {title: "a Reel spool", path: "spool"},
	ownSegment:  {title: "a segment of a Reel archive", path: "store/archive"},
	ownRing:     {title: "a Reel ring", path: "spool/ring"},
	ownOverflow: {title: "a Reel overflow file", path: "spool/overflow/" + strings.Repeat("0", 32) + ".frames"},
	ownCursor:   {title: "a Reel cursor"},
	ownObject:   {title: "encrypted, as Reel's uploads are"},
	ownKey:      {title: "a secret key"},
}

// Within reports whether the path is the home h, or a part of it.
func (e *OwnError) Within(h config.Home) bool {
	return e.kind == ownHome && e.Path == config.Resolve(string(h))
}

// Remedy says how to bring the sessions into the home h. Each command is on a line of its own, indented.
func (e *OwnError) Remedy(h config.Home) string {
	into := ""
	if found, _ := config.FindHome(""); found != h {
		into = " --home " + term.ShellQuote(string(h))
	}
	switch {
	case e.Within(h):
		return `It is this home, so its sessions are here already; "reel sessions" lists them.`
	case e.kind == ownCursor, e.kind == ownKey:
		return "It holds no session."
	case e.kind == ownObject:
		return "To fetch its sessions from their bucket, with the secret key, run:\n  " + pullCommand + into
	case e.kind == ownHome:
		return "To merge it into this home, run:\n  reel import" + into + " " + term.ShellQuote(e.Path)
	}
	commands := slices.Concat([]string{`work=$(mktemp -d)`}, e.buildHome(), []string{
		`reel restore --home "$work/home" --all --to "$work/files"`,
		`reel import` + into + ` "$work/files"`,
		`rm -r "$work"`,
	})
	return "To copy its transcripts into this home, run:\n  " + strings.Join(commands, "\n  ") +
		"\nKeep the original for its hook events and older generations, which this does not copy."
}

// buildHome returns the commands that make "$work/home" a home with a copy of the path in it.
func (e *OwnError) buildHome() []string {
	copied := ownKinds[e.kind].path
	if e.kind == ownSegment {
		log := firstGroup(segmentLog, string(readHead(e.Path, headBytes)))
		first := firstGroup(segmentName, filepath.Base(e.Path))
		copied = filepath.Join(copied, cmp.Or(log, strings.Repeat("0", 32)), cmp.Or(first, firstSegment)+".avro")
	}
	copied = filepath.Join("$work/home", copied)
	commands := []string{
		`mkdir -p "` + filepath.Dir(copied) + `"`,
		`cp -R ` + term.ShellQuote(e.Path) + ` "` + copied + `"`,
	}
	if e.kind == ownSpool { // the copy must not stay bound to the store that the spool drained into
		commands = append(commands, `rm -f "`+copied+`/store"`)
	}
	return commands
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
