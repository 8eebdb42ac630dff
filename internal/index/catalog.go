package index

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/avro"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/ring/durable"
)

const (
	// revision must rise when the same frames would give another index, unless a stored type or the parser's version shows that.
	revision    = 4
	catalogName = "catalog"
	sumBytes    = 8
)

// catalog is all that the index knows, but for what is in the pack.
type catalog struct {
	Pack    string
	Entries []entry
}

// entry is one session, or else the events of one log that are of no session.
type entry struct {
	// ID is empty for the latter.
	ID    string
	Stamp stamp
	Loose looseStamp

	Info  session.Info
	Mains []session.MainFile
	// OnlyPromptHistory marks an id that is no session, and is never listed. See [session.Catalog.OnlyPromptHistory].
	OnlyPromptHistory bool
	// Lost says which of its frames could not be read.
	Lost string
	// LacksBase is true while a file that the session continues is not recorded. It holds while Elders does.
	LacksBase bool
	// LacksAncestor is the same for a session that it has copied from.
	LacksAncestor bool
	Elders        int64

	ChangedPaths, Requests blob
	// FirstRequest and LastRequest are in microseconds.
	FirstRequest, LastRequest int64

	// Family is the same for all sessions that share a text or a request, and 0 for one that never has.
	Family                               int64
	Seniority, RequestClaims, TextClaims blob

	// Has says which of the parts below have been read.
	Has     parts
	Health  repair.Health
	Problem string
	Blocks  blockList
	// Calls and Changes are the activityPart.
	Calls, Changes blob

	// FirstScreen holds while FirstScreenKey does. See [Reader.KeepFirstScreen].
	FirstScreen    blob
	FirstScreenKey int64
}

// parts are the costly ones of an entry, which are read only when a question needs them.
type parts int

const (
	healthPart parts = 1 << iota
	textPart
	activityPart
)

// stamp changes with every frame of a session.
type stamp struct {
	Frames          int64 `json:"frames"`
	TranscriptBytes int64 `json:"transcript_bytes"`
	EndMicros       int64 `json:"end"`
}

func stampOf(s archive.Session) stamp { return stamp{s.Frames, s.TranscriptBytes, s.End.UnixMicro()} }

// ownBlobs returns all that the entry has in the pack, apart from its blocks.
func (e *entry) ownBlobs() [8]*blob {
	return [...]*blob{&e.ChangedPaths, &e.Requests, &e.Seniority, &e.RequestClaims, &e.TextClaims, &e.Calls, &e.Changes, &e.FirstScreen}
}

func (e *entry) packedBytes() (sizeBytes int64) {
	for _, b := range e.ownBlobs() {
		sizeBytes += b.SizeBytes
	}
	for b := range e.Blocks.all() {
		sizeBytes += b.Texts.SizeBytes + b.Filter.SizeBytes
	}
	return sizeBytes
}

var catalogSchema = sync.OnceValue(func() *avro.Schema { return avro.MustSchemaFor[catalog]() })

// catalogSum fails for a catalog of another version as it does for a damaged one.
func catalogSum(encoded []byte) uint64 {
	version := transcript.Digest(strconv.Itoa(revision), strconv.Itoa(transcript.ParserVersion()), catalogSchema().String())
	return xxhash.Sum64(encoded) ^ version
}

// loadCatalog returns an empty one if there is none that is sound.
func loadCatalog(dir string) (c catalog) {
	stored, err := os.ReadFile(filepath.Join(dir, catalogName))
	if err != nil || len(stored) < sumBytes || binary.LittleEndian.Uint64(stored) != catalogSum(stored[sumBytes:]) {
		return catalog{}
	}
	if _, err := catalogSchema().Decode(stored[sumBytes:], &c, avro.AliasInput()); err != nil {
		return catalog{}
	}
	return c
}

// save syncs nothing. What a power cut damages fails its checksum.
func (c *catalog) save(dir string) error {
	stored, err := catalogSchema().AppendEncode(make([]byte, sumBytes), c)
	if err != nil {
		return err
	}
	binary.LittleEndian.PutUint64(stored, catalogSum(stored[sumBytes:]))
	return durable.ReplaceWith(filepath.Join(dir, catalogName), durable.ReplaceOptions{NoSync: true}, func(f *os.File) error {
		_, err := f.Write(stored)
		return err
	})
}
