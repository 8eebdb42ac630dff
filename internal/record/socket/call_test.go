package socket

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"

	reelavro "github.com/reel/reel/codec/avro"
)

// releasedHash changes with any byte of reel.avpr. Every recorded request must go on working when it does.
const releasedHash = "a02ce72a9a595985a5106fbe7219093f"

func TestTheReleasedProtocol(t *testing.T) {
	if got := fmt.Sprintf("%x", serverHash()); got != releasedHash {
		t.Errorf("the protocol's hash is %s", got)
	}
	own := must(must(parametersOf(protocol)).Root().Fields[0].Type.Items.Schema())
	if !bytes.Equal(own.Canonical(), avro.MustParse(reelavro.Schema()).Canonical()) {
		t.Errorf("the protocol's event is not the archive's: %s", own.Canonical())
	}

	r := newRig(t, 1<<20).start()
	recorded := must(os.ReadFile("testdata/v1.request")) // as Apache Avro 1.11.1 for Python sends it
	const reply = "200 \x00\x00\x00\x13" + "\x00\x00\x00\x00" + "\x02\x06log\x06log\x00" + "\x00" + "\x04\x02\x04\x00" + "\x00\x00\x00\x00"
	if got := receive(r.send(post("/", string(recorded)))); got != reply {
		t.Errorf("the reply is %q", got)
	}
	const events = "[{1 2026-03-01 09:30:00.123456 +0000 UTC tool Call s1 python agent 3 false map[k:é] [0 255]}" +
		" {2 2026-03-01 09:30:00.123456 +0000 UTC tool Result s1 python agent 3 true map[] [100 111 110 101]}]"
	if got := fmt.Sprint(r.events()); got != events {
		t.Error(got)
	}
	if first := must(r.Ring.NewReader(1).Next()); !first.More || must(r.Ring.Stats()).Synced != 2 {
		t.Error("the events are not one synced batch")
	}
}

func TestTheHandshake(t *testing.T) {
	r := newRig(t, 1<<20)
	mine := protocolWith(record("Event", `{"name": "event", "type": "string"}`))
	one := slices.Concat(long(1), text("x"), long(0))
	byHash := callOf(hashOf(mine), "", "append", one)
	want(t, r.call(byHash), "NONE")
	want(t, r.call(callOf(hashOf(mine), mine, "", nil)), "BOTH <nil>")
	want(t, r.call(byHash), "BOTH [1]")
	own := serverHash()
	want(t, r.call(bytes.Replace(byHash, own[:], make([]byte, len(own)), 1)), "CLIENT [2]")
	want(t, r.call(callOf(hashOf(mine), "", "replay", nil)), `BOTH there is no message "replay"`)

	liar := strings.Replace(mine, `"event"`, `"handle"`, 1)
	want(t, r.call(callOf(hashOf(mine), liar, "append", one)), "BOTH [3]")
	want(t, r.call(byHash), "BOTH [4]")
	if events := r.events(); events[2].Handle != "x" || events[3].Name != "x" {
		t.Error("one client changed another's protocol:", events)
	}

	var bytewise []byte
	for _, b := range must(unframe(byHash)) {
		bytewise = append(bytewise, 0, 0, 0, 1, b)
	}
	want(t, r.call(append(bytewise, 0, 0, 0, 0)), "BOTH [5]")

	for i := range 2 * maxProtocols {
		want(t, r.call(appendCall(mine+strings.Repeat(" ", i), long(0))), "BOTH []")
	}
	if len(r.clients.byHash) != maxProtocols {
		t.Errorf("%d protocols are remembered", len(r.clients.byHash))
	}
	for i := range 2 * maxRememberedBytes / maxProtocolBytes {
		want(t, r.call(appendCall(mine+strings.Repeat(" ", maxProtocolBytes-len(mine)-i), long(0))), "BOTH []")
	}
	textBytes := 0
	for _, c := range r.clients.byHash {
		textBytes += c.textBytes
	}
	if textBytes == 0 || textBytes > maxRememberedBytes {
		t.Errorf("%d bytes of protocols are remembered", textBytes)
	}
}

func TestOtherSchemasAreResolved(t *testing.T) {
	const name = `{"name": "event", "type": "string"}`
	tree := record("Tree", `{"name": "kids", "type": {"type": "array", "items": "Tree"}}, {"name": "weight", "type": "double"}`)
	renamed := strings.Replace(protocolWith(`{"type": "record", "name": "Entry", "aliases": ["reel.Event"], "fields": [`+name+`]}`),
		`"name": "events", "type": {"type": "array", "items": "Event"}`, `"name": "batch", "aliases": ["events"], "type": {"type": "array", "items": "Entry"}`, 1)
	for what, c := range map[string]struct {
		call []byte
		want string
	}{
		"fewer fields": {oneEvent(name, text("Old")), "UTC  Old    0 false map[] []"},
		"more fields": {oneEvent(`{"name": "tree", "type": `+tree+`}, {"name": "e", "type": {"type": "enum", "name": "a.E", "symbols": ["A"]}},
			{"name": "f", "type": {"type": "fixed", "name": "F", "size": 2}}, {"name": "g", "type": ["null", "F"]},`+name,
			long(-1), long(9), make([]byte, 9), long(0), make([]byte, 8), long(0), []byte("ab"), long(1), []byte("cd"), text("New")), " New "},
		"a renamed field":      {oneEvent(`{"name": "what", "aliases": ["event"], "type": "string"}`, text("Renamed")), "UTC  Renamed "},
		"a name over an alias": {oneEvent(`{"name": "event", "aliases": ["scope"], "type": "string"}`, text("Own")), "UTC  Own "},
		"a renamed record":     {appendCall(renamed, long(1), text("Entry"), long(0)), " Entry "},
		"promotions":           {oneEvent(`{"name": "payload", "type": "string"}, {"name": "event", "type": "bytes"}`, text("a"), text("B")), " B    0 false map[] [97]"},
		"optional fields":      {oneEvent(`{"name": "ts", "type": ["long", "null"]}, {"name": "event", "type": ["null", "string"]}`, long(1), long(1), text("Some")), " Some "},
		"milliseconds":         {oneEvent(`{"name": "ts", "type": {"type": "long", "logicalType": "timestamp-millis"}}`, long(1e12)), "2001-09-09 01:46:40 "},
		"a plain long":         {oneEvent(`{"name": "ts", "type": "long"}`, long(1e15)), "2001-09-09 01:46:40 "},
		"a seq and a zero ts":  {oneEvent(`{"name": "seq", "type": "long"}, {"name": "ts", "type": "long"}`, long(-7), long(0)), "{1 "},
	} {
		t.Run(what, func(t *testing.T) {
			r := newRig(t, 64<<10)
			if got := r.call(c.call); got != "BOTH [1]" {
				t.Fatal(got)
			}
			e := r.events()[0]
			want(t, fmt.Sprint(e), c.want)
			if e.Time.Before(time.Unix(1e9, 0)) {
				t.Error("the event has no time:", e)
			}
		})
	}
}

// doubling declares types that each hold two of the one before, and an event with the last.
func doubling(attribute string) string {
	types := []string{record("T0", "")}
	for i := range 50 {
		types = append(types, record(fmt.Sprint("T", i+1), fmt.Sprintf(`{"name": "a", "type": "T%d"%s}, {"name": "b", "type": "T%[1]d"%[2]s}`, i, attribute)))
	}
	return protocolWith(append(types, record("Event", `{"name": "x", "type": "T50"}`))...)
}

// refusals are calls that must append nothing, by a part of their error.
func refusals() map[string][]byte {
	const nulls, details = `{"type": "array", "items": "null"}`, `{"name": "detail", "type": {"type": "map", "values": "string"}}`
	field := func(name, schema string) string { return fmt.Sprintf(`{"name": %q, "type": %s}`, name, schema) }
	payload, good := field("payload", `"bytes"`), oneEvent("")
	return map[string][]byte{
		"INCOMPATIBLE message:the client's protocol: field dunbar_layer ": oneEvent(field("dunbar_layer", `"string"`), text("x")),
		"field ts is a date":          oneEvent(field("ts", `{"type": "int", "logicalType": "date"}`), long(1)),
		"field events has a union":    appendCall(strings.Replace(protocolWith(record("Event", "")), `"items": "Event"`, `"items": ["Event"]`, 1), long(0)),
		"field detail":                oneEvent(field("detail", `{"type": "map", "values": "long"}`), long(0)),
		"field handle":                oneEvent(`{"name": "who", "aliases": ["handle"], "type": "long"}`, long(0)),
		"field events":                appendCall(`{"protocol": "P", "messages": {"append": {"request": []}}}`),
		"no message append":           appendCall(`{"protocol": "P"}`),
		"no Avro protocol":            appendCall("\xff"),
		"over 32 KiB":                 appendCall(protocol + strings.Repeat(" ", maxProtocolBytes)),
		"over 256 bytes":              appendCall(protocolWith(record(strings.Repeat("n", 20_000)+".Event", ""))),
		"it is nested more":           oneEvent(field("x", strings.Repeat(`{"type":"array","items":`, 1000)+`"int"`+strings.Repeat("}", 1000))),
		"x: the data is nested":       oneEvent(field("x", `"Event"`)),
		"list: the data is nested":    oneEvent(field("list", `["null", "Event"]`), bytes.Repeat(long(1), 1<<20)),
		"events: more than 10000":     appendCall(protocolWith(record("Event", "")), long(1<<62), long(0)),
		"x: more than 10000":          oneEvent(field("x", nulls), long(1<<62), long(0)),
		"nulls: the request has more": oneEvent(field("nulls", `{"type": "array", "items": `+nulls+`}`), long(9000), bytes.Repeat(append(long(4000), 0), 9000), long(0)),
		"x: the request has more":     appendCall(doubling(""), long(1), long(0)),
		"more than 262144 values":     appendCall(doubling(`, "default": {}`), long(1), long(0)),
		"detail: the request has":     oneEvent(details, long(1<<19), make([]byte, 1<<20), long(0)),
		"detail: the data is cut":     oneEvent(details, long(1<<40), text("k"), text("v")),
		"payload: the data is cut":    oneEvent(payload, long(1<<40)),
		"scope: the data is cut":      oneEvent(field("scope", `"string"`), long(-1)),
		"size: the data is cut":       oneEvent(field("size", `{"type": "array", "items": "int"}`), long(-2), long(1), long(0), long(0), long(0)),
		"big: the data is cut":        oneEvent(field("big", `{"type": "fixed", "name": "F", "size": 2000000000}`)),
		"index: the data is cut":      oneEvent(field("index", `["null"]`), long(1)),
		"1 bytes follow":              oneEvent("", long(0)),
		"handle is not UTF-8":         oneEvent(field("handle", `"string"`), text("\xff")),
		"ts is in the year":           oneEvent(field("ts", `"long"`), long(1<<62)),
		`scope "reel"`:                oneEvent(field("scope", `"string"`), text("reel")),
		`detail "reel.overflow"`:      oneEvent(details, long(1), text("reel.overflow"), text("x"), long(0)),
		"half of the ring":            oneEvent(payload, text(strings.Repeat("x", 40<<10))),
		"BOTH map[kind:INVALID":       good[:len(good)-1],
		"goes on after":               append(slices.Clip(good), 0),
		"not a framed Avro message":   []byte("\x7f\xff\xff\xffshort"),
		"the handshake:":              frame(append(make([]byte, 16), append(long(1), long(1<<50)...)...)),
		"the call's metadata":         frame(slices.Concat(new(serverHash())[:], long(0), make([]byte, 17), long(1<<50))),
	}
}

// cheaply requires an answer with that part, for little memory.
func (r *rig) cheaply(call []byte, part string) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	want(r.t, r.call(call), part)
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > 16<<20 {
		r.t.Errorf("%q took %d bytes", part, after.TotalAlloc-before.TotalAlloc)
	}
}

func TestBadCallsAreRefusedCheaply(t *testing.T) {
	r := newRig(t, 64<<10)
	for part, call := range refusals() {
		r.cheaply(call, part)
	}
	if events := r.events(); len(events) > 0 {
		t.Error("appended", events)
	}
}

func TestABlockForEachEventIsCheap(t *testing.T) {
	blocks := bytes.Repeat(append(long(1), text("x")...), maxItems)
	newRig(t, 8<<20).cheaply(appendCall(protocolWith(record("Event", `{"name": "event", "type": "string"}`)), blocks, long(0)), " 10000]")
}
