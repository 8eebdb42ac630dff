package transcript

import (
	"io"
	"strings"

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
	boundary              // a compaction, or Gemini's new list of messages
	header                // the first record of Codex and Gemini
	rewind                // Gemini's "$rewindTo"
)

// flaws are what is wrong with a row's own bytes.
type flaws uint8

const (
	glued flaws = 1 << iota
	hasNUL
	unfinished
	badUTF8
	loneSurrogate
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
	agent             agent
	sidechain         bool
	words             bool // a user's row has more than results
	summary           bool
	namesLeaf, edited bool
	dropped           bool
	// cutsIn says that the conversation is edited at this place in the file, if not in this row.
	cutsIn    bool
	preserved *preserved
	standing
}

// preserved names the older messages that a compaction keeps after its anchor: a segment or a list.
type preserved struct {
	anchor, head, tail string
	uuids              []string
}

type agent uint8

const (
	unknown agent = iota
	claude
	codex
	gemini
)

func (r *row) isRecord() bool  { return r.role > debris }
func (r *row) isMessage() bool { return r.role == user || r.role == assistant }

// describe fills in r from its record.
func (r *row) describe(text []byte, f map[string]gjson.Result) {
	f = fieldsOf(gjson.Parse(asString(text)), f)
	r.sum = xxhash.Sum64(text)
	r.role = other
	r.blocks = nil
	r.words = false
	switch kind := f["type"].Str; {
	case f["payload"].IsObject() && f["timestamp"].Exists():
		r.describeCodex(kind, f["payload"])
	case f["projectHash"].Exists(), f["$set"].Exists(), f["$rewindTo"].Exists(),
		f["id"].Str != "" && f["timestamp"].Exists() && (kind == "gemini" || kind == "user"):
		r.describeGemini(f)
	case f["uuid"].Str != "" && f["parentUuid"].Exists():
		r.describeClaude(kind, f)
	default:
		r.namesLeaf = f["leafUuid"].Str != ""
	}
}

func (r *row) describeClaude(kind string, f map[string]gjson.Result) {
	r.agent = claude
	r.uuid = strings.Clone(f["uuid"].Str)
	r.parent = strings.Clone(f["parentUuid"].Str)
	r.sidechain = f["isSidechain"].Bool()
	r.summary = f["isCompactSummary"].Bool()
	switch attached := f["attachment"].Get("type").Str; {
	case f["isApiErrorMessage"].Bool():
	case kind == "user", kind == "assistant":
		message := fieldsOf(f["message"], nil)
		r.role = user
		r.words = message["content"].Type == gjson.String
		if kind == "assistant" {
			r.role = assistant
			r.messageID = strings.Clone(message["id"].Str)
		}
		eachElement(message["content"], func(part gjson.Result) {
			if b, ruled := claudeBlock(part); ruled {
				r.blocks = append(r.blocks, b)
			} else {
				r.words = true
			}
		})
		r.words = r.words && r.role == user
	case kind == "progress":
		r.role = progress
	case f["subtype"].Str == "compact_boundary":
		r.role = boundary
		r.preserved = preservedBy(f["compactMetadata"])
	case f["subtype"].Str == "local_command", attached == "queued_command":
		r.role = injection
	case attached != "" && !strings.HasPrefix(attached, "hook_"):
		r.role = reminder
	}
}

func claudeBlock(part gjson.Result) (b block, ruled bool) {
	text := func(key string) string { return strings.Clone(part.Get(key).Str) }
	switch kind := part.Get("type").Str; {
	case kind == "thinking", kind == "redacted_thinking":
		signature := part.Get("signature").Str + part.Get("data").Str
		return block{kind: thinkingBlock, settled: signature != "", sum: xxhash.Sum64String(signature + "\x00" + part.Get("thinking").Str)}, true
	case strings.HasSuffix(kind, "tool_use"):
		return block{kind: callBlock, id: text("id"), tool: text("name"), server: kind != "tool_use"}, true
	case strings.HasSuffix(kind, "tool_result"):
		return block{kind: resultBlock, id: text("tool_use_id"), tool: text("type"), server: kind != "tool_result"}, true
	default:
		return block{}, false
	}
}

func preservedBy(metadata gjson.Result) *preserved {
	text := func(path string) string { return strings.Clone(metadata.Get(path).Str) }
	if list := metadata.Get("preservedMessages.uuids"); list.IsArray() {
		p := &preserved{anchor: text("preservedMessages.anchorUuid")}
		eachElement(list, func(uuid gjson.Result) { p.uuids = append(p.uuids, strings.Clone(uuid.Str)) })
		return p
	}
	if !metadata.Get("preservedSegment").IsObject() {
		return nil
	}
	return &preserved{anchor: text("preservedSegment.anchorUuid"), head: text("preservedSegment.headUuid"), tail: text("preservedSegment.tailUuid")}
}

func (r *row) describeCodex(kind string, payload gjson.Result) {
	switch kind {
	case "session_meta":
		r.agent = codex
		if payload.Get("id").Str != "" {
			r.role = header
		}
	case "compacted":
		r.agent = codex
		r.role = boundary
	case "event_msg", "turn_context":
		r.agent = codex
	case "response_item":
		item := payload.Get("type").Str
		id := payload.Get("call_id").Str
		r.agent = codex
		r.role = assistant
		switch {
		case id != "" && strings.HasSuffix(item, "_call"):
			r.blocks = []block{{kind: callBlock, id: strings.Clone(id), tool: strings.Clone(item)}}
		case id != "" && strings.HasSuffix(item, "_output"):
			r.role = user
			r.blocks = []block{{kind: resultBlock, id: strings.Clone(id)}}
		case payload.Get("role").Str == "user":
			r.role = user
			r.words = true
		}
	}
}

func (r *row) describeGemini(f map[string]gjson.Result) {
	r.agent = gemini
	switch messages := f["$set"].Get("messages"); {
	case f["projectHash"].Str != "" && f["sessionId"].Str != "":
		r.role = header
	case f["$rewindTo"].Exists():
		r.role = rewind
		r.parent = strings.Clone(f["$rewindTo"].Str)
	case messages.IsArray():
		r.role = boundary
		eachElement(messages, func(message gjson.Result) { r.addGeminiBlocks(message.Get("toolCalls"), message.Get("content")) })
		r.words = false
	case f["id"].Str != "":
		r.role = user
		r.messageID = strings.Clone(f["id"].Str)
		if f["type"].Str == "gemini" {
			r.role = assistant
		}
		r.addGeminiBlocks(f["toolCalls"], f["content"])
		r.words = r.role == user && (r.words || f["content"].Type == gjson.String)
	}
}

func (r *row) addGeminiBlocks(calls, content gjson.Result) {
	add := func(part gjson.Result) {
		if b, ruled := geminiBlock(part); ruled {
			r.blocks = append(r.blocks, b)
		} else {
			r.words = true
		}
	}
	eachElement(calls, add)
	eachElement(content, add)
}

func geminiBlock(part gjson.Result) (b block, ruled bool) {
	if call := part.Get("functionCall"); call.Exists() {
		part = call
	} else if response := part.Get("functionResponse"); response.Exists() {
		part = response
		b.kind = resultBlock
	}
	b.id = strings.Clone(part.Get("id").Str)
	b.tool = strings.Clone(part.Get("name").Str)
	b.settled = part.Get("result").Type != gjson.Null
	return b, b.id != ""
}
