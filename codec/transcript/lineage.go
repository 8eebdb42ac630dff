package transcript

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec"
)

// Lineage is how a transcript depends on others. Its fields are empty where it does not.
type Lineage struct {
	// Base is the [FileID] of the transcript that this one continues. Its first BaseBytes bytes are the earlier history.
	Base      string
	BaseBytes int64
	// BaseRecords is the ordinal of the first record that is not part of that history, or 0 if it is not known.
	BaseRecords int64
	// ForkedFrom is the session that this one was forked from.
	ForkedFrom string
	// Parent is the session that started this one as a subagent.
	Parent string
}

// Linker is a dialect whose transcripts can continue one another, or whose subagents are sessions of their own.
type Linker interface {
	// Lineage reads the first record of the file at a path, which may be empty.
	Lineage(header *Object, path string) Lineage
	// FileID returns the id by which other files point to the one with this name, or "".
	FileID(name string) string
}

// LineageOf reads the lineage in the beginning of a transcript, which must hold its first record. Its strings are copies.
func LineageOf(head []byte) Lineage { return lineageAt("", head) }

// LineageIn is [LineageOf] for a frame that [OpensMainFile]. It also goes by the file's path.
func LineageIn(e *codec.Event) Lineage { return lineageAt(e.Detail["path"], e.Payload) }

func lineageAt(path string, head []byte) Lineage {
	first, _, _ := bytes.Cut(bytes.TrimLeft(head, byteOrderMark+jsonSpace), []byte("\n"))
	header := objectOf(gjson.Parse(asString(first)))
	linker, links := dialectOf(header).(Linker)
	if !links {
		return Lineage{}
	}
	l := linker.Lineage(header, path)
	l.Base = strings.Clone(l.Base)
	l.ForkedFrom = strings.Clone(l.ForkedFrom)
	l.Parent = strings.Clone(l.Parent)
	return l
}

// OpensMainFile reports whether an event is a frame with the first record of a main transcript.
func OpensMainFile(e *codec.Event) bool {
	isMain := e.Scope == codec.ScopeTranscript && Role(e.Name) == MainFile && SessionOf(e) != ""
	return isMain && e.Detail["offset"] == "0" && bytes.Contains(e.Payload, []byte("\n"))
}

// IsLaterPage reports whether the file at a path is one that a session started after its first, by a revert.
// Such a file is current even before it has a turn.
func IsLaterPage(path, session string) bool {
	id := FileID(path)
	return id != "" && id != session && strings.Contains(fileName(path), session)
}

// IsMisnamed reports whether a file has the id of its own base, as the first release restored some. No agent can use it.
func IsMisnamed(path string, lineage Lineage) bool {
	return lineage.Base != "" && lineage.Base == FileID(path)
}

// FileID returns the id by which other transcripts point to the file at a path, or "" if none can.
func FileID(path string) string {
	for _, d := range dialects {
		linker, links := d.(Linker)
		if !links {
			continue
		}
		if id := linker.FileID(fileName(path)); id != "" {
			return id
		}
	}
	return ""
}
