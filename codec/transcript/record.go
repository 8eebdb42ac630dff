package transcript

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	// claudeRecordStart opens every linked Claude Code record.
	claudeRecordStart = `{"parentUuid":`
	// compactionID pairs a compaction boundary with its summary, which share no id.
	compactionID = "\x00compaction"
)

type side uint8

const (
	callSide side = 1 << iota
	resultSide
)

// half is one side of a pair that must share a frame.
type half struct {
	id   string
	side side
	// optional marks a Gemini call that carries its own result. Some versions
	// repeat that result in the next message and others do not.
	optional bool
}

// record is what cutting needs to know about a line. Its strings point into the line.
type record struct {
	halves    []half
	time      time.Time
	message   bool // a step of the conversation, not bookkeeping
	sidechain bool
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (r *record) parse(line []byte) {
	*r = record{halves: r.halves[:0]}
	line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	if len(line) == 0 {
		return
	}
	// After a crash, the next record is glued to the stub of the one that was being written.
	if at := bytes.Index(line[1:], []byte(claudeRecordStart)) + 1; at > 0 && !json.Valid(line) {
		r.addValues(line[:at])
		line = line[at:]
	}
	r.addValues(line)
}

func (r *record) addValues(text []byte) {
	if value := gjson.Parse(asString(text)); !value.IsObject() {
		return
	}
	if bytes.Contains(text, []byte("}{")) {
		gjson.ForEachLine(asString(text), r.addObject)
		return
	}
	r.addObject(gjson.Parse(asString(text)))
}

func (r *record) addObject(object gjson.Result) bool {
	var kind string
	var payload gjson.Result
	object.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			kind = value.Str
		case "timestamp":
			if t := timeOf(value); !t.IsZero() {
				r.time = t
			}
		case "isSidechain":
			r.sidechain = value.Bool()
		case "subtype":
			if value.Str == "compact_boundary" {
				r.add(compactionID, callSide)
			}
		case "isCompactSummary":
			if value.Bool() {
				r.add(compactionID, resultSide)
			}
		case "message":
			eachElement(value.Get("content"), r.addClaudeBlock)
		case "payload":
			payload = value
		case "toolCalls":
			eachElement(value, r.addGeminiCall)
		case "content":
			eachElement(value, func(part gjson.Result) { r.add(part.Get("functionResponse.id").Str, resultSide) })
		}
		return true
	})
	switch kind {
	case "response_item":
		r.addCodexItem(payload)
		r.message = true
	case "user", "assistant", "gemini":
		r.message = true
	}
	return true
}

func eachElement(array gjson.Result, visit func(gjson.Result)) {
	if array.IsArray() {
		array.ForEach(func(_, element gjson.Result) bool { visit(element); return true })
	}
}

func (r *record) add(id string, s side) {
	if id != "" {
		r.halves = append(r.halves, half{id: id, side: s})
	}
}

func (r *record) addClaudeBlock(block gjson.Result) {
	switch kind := block.Get("type").Str; {
	case strings.HasSuffix(kind, "tool_use"):
		r.add(block.Get("id").Str, callSide)
	case strings.HasSuffix(kind, "tool_result"):
		r.add(block.Get("tool_use_id").Str, resultSide)
	}
}

func (r *record) addCodexItem(item gjson.Result) {
	switch kind := item.Get("type").Str; {
	case strings.HasSuffix(kind, "_call"):
		r.add(item.Get("call_id").Str, callSide)
	case strings.HasSuffix(kind, "_output"):
		r.add(item.Get("call_id").Str, resultSide)
	}
}

func (r *record) addGeminiCall(call gjson.Result) {
	if id := call.Get("id").Str; id != "" {
		r.halves = append(r.halves, half{id: id, side: callSide, optional: call.Get("result").Exists()})
	}
}
