package transcript

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// TypeLister is a dialect that lists the types of record that it knows, so that a change in its agent's format is noticed.
type TypeLister interface {
	// TypeOf returns a record's type, and after a slash each subtype, as in "system/compact_boundary".
	TypeOf(record *Object) string
	// KnownTypes returns the types that the dialect reads, and those that it knowingly passes over.
	KnownTypes() []string
	// AgentVersion returns the version of the agent that wrote the record, if the record says.
	AgentVersion(record *Object) string
}

const (
	// OtherTypes stands for all the types that a [TypeCounts] has no room for.
	OtherTypes = "(other)"
	// noType is the type of a record that names none.
	noType = "(no type)"

	maxTypeCounts   = 256
	maxTypeBytes    = 80
	maxVersionBytes = 40
)

func joinType(kind, subtype string) string {
	if subtype == "" {
		return kind
	}
	return kind + "/" + subtype
}

func subtypesOf(kind string, subtypes []string) (types []string) {
	for _, subtype := range subtypes {
		types = append(types, joinType(kind, subtype))
	}
	return types
}

// KnownTypesDigest changes whenever a dialect learns a type. Whatever keeps counts makes them again then.
func KnownTypesDigest() uint64 { return Digest(unknownLister{}.KnownTypes()...) }

// unknownLister is for a file that no dialect claims. It may hold only an agent's bookkeeping, so every agent's types are known.
type unknownLister struct{}

func (unknownLister) TypeOf(record *Object) string { return cmp.Or(record.Text("type"), noType) }

func (unknownLister) AgentVersion(*Object) string { return "" }

func (unknownLister) KnownTypes() (types []string) {
	for _, d := range dialects {
		if lister, lists := d.(TypeLister); lists {
			types = append(types, lister.KnownTypes()...)
		}
	}
	return types
}

// TypeCount is how many records of one type one version of an agent wrote. Version and Type are recorded text.
type TypeCount struct {
	Agent string `json:"agent"`
	// Version is empty if the transcript does not say.
	Version string `json:"version"`
	Type    string `json:"type"`
	Records int64  `json:"records"`
}

// TypeCounts are in the order in which their types were first met.
type TypeCounts []TypeCount

// Add adds to the count of the same agent, version and type. After 256 of those, new ones count as the agent's [OtherTypes].
func (counts *TypeCounts) Add(count TypeCount) {
	isSame := func(c TypeCount) bool {
		return c.Type == count.Type && c.Version == count.Version && c.Agent == count.Agent
	}
	at := slices.IndexFunc(*counts, isSame)
	if at < 0 && len(*counts) >= maxTypeCounts {
		count.Version = ""
		count.Type = OtherTypes
		at = slices.IndexFunc(*counts, isSame)
	}
	if at < 0 {
		*counts = append(*counts, count)
		return
	}
	(*counts)[at].Records += count.Records
}

// TypeCounter counts the records of one transcript whose types its dialect does not know. Write the transcript to it.
type TypeCounter struct {
	dialect Dialect
	lister  TypeLister
	known   map[string]bool
	reader  Reader
	record  Object
	// version is the last that a record named. Not every record has one.
	version string
	counts  TypeCounts
}

// NewTypeCounter returns a counter for the transcript at path, or nil if the dialect does not list its types.
func NewTypeCounter(d Dialect, path string) *TypeCounter {
	lister, lists := d.(TypeLister)
	if d == Unknown {
		lister = unknownLister{}
	} else if !lists {
		return nil
	}
	c := &TypeCounter{dialect: d, lister: lister, known: map[string]bool{}}
	for _, kind := range lister.KnownTypes() {
		c.known[kind] = true
	}
	// The reader only finds the lines. To parse them would take several times as long.
	c.reader = Reader{Path: path, readState: readState{dialect: d}}
	c.reader.Wanted = func(_ Dialect, line []byte) bool {
		c.countLine(line)
		return false
	}
	return c
}

// Write takes the transcript's next bytes. It never fails.
func (c *TypeCounter) Write(text []byte) (int, error) {
	c.reader.Read(text)(func(Line) bool { return true })
	return len(text), nil
}

// Counts ends the transcript, and returns the counts. Call it once.
func (c *TypeCounter) Counts() TypeCounts {
	c.reader.Rest()(func(Line) bool { return true })
	return c.counts
}

// countLine counts only whole records. Damage is for [Check] to report.
func (c *TypeCounter) countLine(line []byte) {
	if c.known[c.typeOf(line)] {
		return
	}
	for s := range spans(line) {
		if !s.whole {
			continue
		}
		kind := c.typeOf(line[s.start:s.end])
		if !c.known[kind] && len(c.record.members) > 0 {
			c.counts.Add(TypeCount{Agent: c.dialect.Name(), Version: c.version, Type: shortCopy(kind, maxTypeBytes), Records: 1})
		}
	}
}

// typeOf reads a record, and notes its version.
func (c *TypeCounter) typeOf(record []byte) string {
	c.record.read(gjson.Parse(asString(bytes.TrimPrefix(record, []byte(byteOrderMark)))))
	if version := c.lister.AgentVersion(&c.record); version != "" && version != c.version {
		c.setVersion(shortCopy(version, maxVersionBytes))
	}
	return c.lister.TypeOf(&c.record)
}

// setVersion also gives a file's first version to the records before it.
func (c *TypeCounter) setVersion(version string) {
	if c.version == "" {
		for i := range c.counts {
			c.counts[i].Version = version
		}
	}
	c.version = version
}

// shortCopy returns valid UTF-8 that does not point into the text.
func shortCopy(text string, maxBytes int) string {
	if len(text) > maxBytes {
		return strings.ToValidUTF8(text[:maxBytes], "") + "…"
	}
	return strings.Clone(strings.ToValidUTF8(text, "\ufffd"))
}
