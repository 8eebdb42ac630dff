package transcript

import (
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
)

// Kind says what an Entry is. Later releases may add kinds.
type Kind string

// The kinds of entry, and the fields that each sets.
const (
	Prompt    Kind = "prompt"    // Text that a person gave
	Injected  Kind = "injected"  // Text that the client sent in the user's name
	Reply     Kind = "reply"     // Text, and Model and MessageID where known
	Call      Kind = "call"      // CallID and Tool; Text is the input, mostly JSON
	Result    Kind = "result"    // CallID, Text and Failed
	Usage     Kind = "usage"     // Tokens, which a message's records repeat and complete
	Failure   Kind = "failure"   // Text of an error from the API
	Settings  Kind = "settings"  // Dir, Model, Origin and Turn of the entries that follow, in Codex
	Boundary  Kind = "boundary"  // Compaction
	Summary   Kind = "summary"   // Text that stands for all before the boundary
	Title     Kind = "title"     // Text that the agent gave the session; with a Parent, the session that has that record
	Name      Kind = "name"      // Text that a person gave the session
	Workspace Kind = "workspace" // Text is the working folder, of an agent whose records have no Dir
	Rewind    Kind = "rewind"    // Parent is the first record that Gemini CLI takes back
)

// Entry is one thing that a transcript says, whichever agent wrote it. Its strings
// may point into the bytes that it was read from, and need not be UTF-8.
type Entry struct {
	Kind Kind
	// Record is the same in every copy of the record, and Index counts its entries.
	Record string
	Index  int
	// Parent is the Record that this one follows or is about, where the agent says.
	Parent string
	// Sidechain marks a subagent's records, which early Claude Code kept in the main transcript.
	Sidechain bool
	// Time is zero if the record has none.
	Time time.Time
	// Dir is the agent's working folder.
	Dir   string
	Model string
	// MessageID is the API's. Codex keeps none, so its Usage has the running totals
	// instead, which name a message among those of one Origin.
	MessageID string
	// Origin is the session that a fork was made from, or else the session itself.
	// A fork repeats that session's records, with the same Turn but with new times.
	Origin, Turn string
	Text         string
	CallID, Tool string
	Failed       bool
	Tokens       Tokens
	Compaction   Compaction
}

// Tokens are what one API message used. Input leaves out what the cache held or took.
type Tokens struct{ Input, Output, CacheRead, CacheWrite int64 }

// Compaction says why and how far a context was compacted. Zero values were not given.
type Compaction struct {
	Trigger                   string
	TokensBefore, TokensAfter int64
}

// Entries reads any run of a transcript's lines. It skips what is damaged or unknown.
func Entries(text []byte) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		var r entryReader
		for record := range records(text) {
			r.read(record)
			for _, e := range r.entries {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// entryReader reads one record at a time.
type entryReader struct {
	fields  map[string]gjson.Result
	shared  Entry // what all of the record's entries have
	entries []Entry
}

func (r *entryReader) read(record string) {
	r.fields = fieldsOf(gjson.Parse(record), r.fields)
	r.entries = r.entries[:0]
	r.shared = Entry{Time: timeOf(r.fields["timestamp"])}
	switch {
	case r.fields["payload"].IsObject():
		r.readCodex()
	case r.fields["id"].Str != "":
		r.readGemini()
	case r.fields["$set"].Exists(), r.fields["$rewindTo"].Exists():
		r.readGeminiChange()
	default:
		r.readClaude()
	}
	if len(r.entries) > 0 && r.shared.Record == "" {
		name := strconv.FormatUint(xxhash.Sum64String(record), 16)
		for i := range r.entries {
			r.entries[i].Record = name
		}
	}
}

// add returns the new entry, for the caller to fill in at once.
func (r *entryReader) add(kind Kind, text string) *Entry {
	e := r.shared
	e.Kind = kind
	e.Text = text
	e.Index = len(r.entries)
	r.entries = append(r.entries, e)
	return &r.entries[e.Index]
}

func (r *entryReader) addText(kind Kind, text string) {
	if strings.TrimSpace(text) != "" {
		r.add(kind, text)
	}
}

func (r *entryReader) addCall(id, tool, input string) {
	e := r.add(Call, input)
	e.CallID = id
	e.Tool = tool
}

func (r *entryReader) addResult(id, text string, failed bool) {
	e := r.add(Result, text)
	e.CallID = id
	e.Failed = failed
}

// fieldsOf reads an object once, into reused if that is not nil.
func fieldsOf(object gjson.Result, reused map[string]gjson.Result) map[string]gjson.Result {
	clear(reused)
	if reused == nil {
		reused = map[string]gjson.Result{}
	}
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool { reused[key.Str] = value; return true })
	}
	return reused
}

func timeOf(value gjson.Result) time.Time {
	if t, err := time.Parse(time.RFC3339, value.Str); err == nil && t.Unix() > 0 && t.UTC().Year() <= 9999 {
		return t
	}
	return time.Time{}
}

// textOf returns content that is a string, or else the text of its parts, or else its JSON.
func textOf(content gjson.Result) string {
	switch {
	case content.IsArray():
		var parts []string
		eachElement(content, func(part gjson.Result) {
			if text := part.Get("text").Str; text != "" {
				parts = append(parts, text)
			}
		})
		return strings.Join(parts, "\n")
	case content.IsObject() && content.Get("text").Exists():
		return content.Get("text").Str
	default:
		return content.String()
	}
}
