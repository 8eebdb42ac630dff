package transcript

import (
	"io"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
)

// role is a row's part in a conversation.
type role uint8

const (
	blank     role = iota // white space between records
	debris                // bytes that are no record
	other                 // a record that the API never sees
	user                  // a message from the user's side, results included
	assistant             // a part of a model's message
	progress              // a tick of a tool or hook
	injection             // a command or a queued prompt, which becomes a user's message
	reminder              // an attachment that may become one
	boundary              // a compaction
	header                // the first record of Codex and Gemini
)

// flaws are what is wrong with a row's own bytes.
type flaws uint8

const (
	glued flaws = 1 << iota
	hasNUL
	unfinished
	badUTF8
	loneSurrogate
	ofMessage  // the bytes began a message or a compaction of Codex's
	sharesLine // no fault in itself, but the agent skips a line that is not just one record
)

type blockKind uint8

const (
	callBlock blockKind = iota
	resultBlock
	thinkingBlock
)

// block is a part of a message that the API has a rule for.
type block struct {
	id      string // of a call or result
	tool    string // a call's name, or a result's type
	sum     uint64 // of thinking, however it is escaped
	kind    blockKind
	server  bool
	settled bool // thinking has a signature, or a call carries its own result
}

// row is what checking needs to know of a record, or of bytes that are none.
// Its text stays in the source until it is edited.
type row struct {
	source            io.ReaderAt
	offset            int64
	sizeBytes         int32
	lead, trail       int32 // white space around it, if it has a line to itself
	line              int32
	text              []byte
	sum               uint64
	uuid, parent      string
	messageID         string
	blocks            []block
	role              role
	flaws             flaws
	dialect           Dialect // nil for a record that its dialect has no rules for
	sidechain         bool
	words             bool // a user's row has more than results
	summary           bool
	namesLeaf, edited bool
	dropped           bool
	// cutsIn says that the conversation is edited at this place in the file, if not in this row.
	cutsIn    bool
	preserved *preserved
	// reply is true for a part of a response that the API gave, and rejection is set for its refusal of a request.
	reply     bool
	rejection *rejection

	timeMillis int64 // of a record of Claude Code's
	blankText  blankness
	change     *listChange // of a record of Gemini's
	numbering
	standing
}

// preserved names the older messages that a compaction keeps after its anchor: a segment or a list.
type preserved struct {
	anchor, head, tail string
	uuids              []string
}

func (r *row) isRecord() bool  { return r.role > debris }
func (r *row) isMessage() bool { return r.role == user || r.role == assistant }

// describe fills in r from its record. Without a repairer it knows only that there is one.
func (r *row) describe(text []byte, repairer Repairer, record *Object) {
	r.sum = xxhash.Sum64(text)
	r.role = other
	r.blocks = nil
	r.words = false
	r.reply = false
	r.rejection = nil
	r.blankText = notBlank
	r.change = nil
	if repairer != nil {
		record.read(gjson.Parse(asString(text)))
		repairer.describe(r, record)
	}
}
