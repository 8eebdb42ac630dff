// Package capture follows transcript files, and records what is new in them as
// frames that say where they belong.
//
// Frames tile a file. Each carries its offset and a hash of the bytes before it,
// so frames from any capture, in any order and with any repeats, join up by
// content. A checkpoint only saves work: without one, a file is recorded again.
package capture

import (
	"hash/crc64"
	"strconv"
	"sync"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
)

var crcTable = sync.OnceValue(func() *crc64.Table { return crc64.MakeTable(crc64.ECMA) })

// Point is a file's content up to an offset. The hash is a CRC-64 because its
// value is its whole state: it can be carried on from any frame.
type Point struct {
	Offset int64  `json:"offset"`
	Hash   uint64 `json:"hash"`
}

// After returns the point that follows b.
func (p Point) After(b []byte) Point {
	return Point{Offset: p.Offset + int64(len(b)), Hash: crc64.Update(p.Hash, crcTable(), b)}
}

// Role is a file's part in its session.
type Role string

// The roles, which are also the event names of transcript frames.
const (
	Main     Role = "Transcript"
	Subagent Role = "SubagentTranscript"
	Sidecar  Role = codec.NameSidecar // a subagent's metadata, or a tool's output
)

// Place says where a frame belongs.
type Place struct {
	Transcript string
	// Generation counts rewrites within a Lineage, which is the life of one checkpoint.
	Generation int
	Lineage    string
	// Base is the beginning that the generation shares with the one before.
	Base   Point
	Start  Point
	Ending transcript.Ending
	// Path is where the file was, and Root the folder that it was found from.
	Path, Root string
	// SizeBytes is how long the file was at this capture, or 0 if it was compressed.
	SizeBytes int64
	// CapturedMicros orders captures that no checkpoint connects.
	CapturedMicros int64
	// Refiled is set on the last frame of a file that has turned out to be another session's.
	Refiled string
}

func (p Place) fill(detail map[string]string) {
	detail["transcript"], detail["lineage"], detail["generation"] = p.Transcript, p.Lineage, strconv.Itoa(p.Generation)
	detail["offset"], detail["prefix"] = strconv.FormatInt(p.Start.Offset, 10), strconv.FormatUint(p.Start.Hash, 16)
	detail["ending"], detail["size"] = string(p.Ending), strconv.FormatInt(p.SizeBytes, 10)
	detail["path"], detail["root"] = p.Path, p.Root
	detail["captured"] = strconv.FormatInt(p.CapturedMicros, 10)
	if p.Base.Offset > 0 {
		detail["base_offset"], detail["base_prefix"] = strconv.FormatInt(p.Base.Offset, 10), strconv.FormatUint(p.Base.Hash, 16)
	}
	if p.Refiled != "" {
		detail["refiled"] = p.Refiled
	}
}

// PlaceOf returns the place of a transcript frame, or false for any other event.
// Its strings are the event's own.
func PlaceOf(e *codec.Event) (Place, bool) {
	d := e.Detail
	if e.Scope != codec.ScopeTranscript || d["transcript"] == "" {
		return Place{}, false
	}
	offset, offsetErr := strconv.ParseUint(d["offset"], 10, 62)
	hash, hashErr := strconv.ParseUint(d["prefix"], 16, 64)
	generation, generationErr := strconv.Atoi(d["generation"])
	size, _ := strconv.ParseInt(d["size"], 10, 64)
	captured, _ := strconv.ParseInt(d["captured"], 10, 64)
	var base Point
	if text, shared := d["base_offset"]; shared {
		base.Offset, _ = strconv.ParseInt(text, 10, 63)
		base.Hash, _ = strconv.ParseUint(d["base_prefix"], 16, 64)
	}
	return Place{
		Base: base, Transcript: d["transcript"], Generation: generation, Lineage: d["lineage"],
		Start: Point{Offset: int64(offset), Hash: hash}, Ending: transcript.Ending(d["ending"]),
		Path: d["path"], Root: d["root"], SizeBytes: size, CapturedMicros: captured, Refiled: d["refiled"],
	}, offsetErr == nil && hashErr == nil && generationErr == nil
}
