package socket

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachFormOfJSONIsOneBatch(t *testing.T) {
	const (
		a = `{"event": "A", "ts": "2026-03-01T10:30:00.5+01:00", "payload": "\ud83d\ude00\\ud800", "detail": {"k": "v"}, "handle": null}`
		b = `{"log": "old", "seq": 9, "ts": "1970-01-01T00:00:00Z", "scope": "s", "event": "B", "correlation_id": "c", "handle": "h", "actor_kind": "tool",` +
			` "dunbar_layer": -2, "alarm_immediate": true, "detail": {"reel.overflow": "x"}, "payload": "\ufffd", "payload_base64": "/w=="}`
		events = "[{1 2026-03-01 09:30:00.5 +0000 UTC  A    0 false map[k:v] [240 159 152 128 92 117 100 56 48 48]}" +
			" {2 1970-01-01 00:00:00 +0000 UTC s B c h tool -2 true map[] [255]}]"
	)
	for _, body := range []string{"[" + a + ",\n" + b + "]", a + "\n" + b, a + b, a + "\n\ufeff" + b, "\ufeff\r\n" + a + "\r\n\r\n" + b + "\r\n"} {
		r := newRig(t, 64<<10).start()
		want(t, r.post(body), `200 {"log":"log","seqs":[1,2]}`)
		if got := fmt.Sprint(r.events()); got != events || !must(r.Ring.NewReader(1).Next()).More {
			t.Errorf("%q gave %s", body, got)
		}
	}
}

func TestOnlySyncSyncs(t *testing.T) {
	r := newRig(t, 64<<10).start()
	want(t, r.post("[]"), `"seqs":[]`)
	for _, c := range [][2]string{{"", "200 0"}, {"?sync=false", "200 0"}, {"?snyc=true", "400 0"}, {"?sync=maybe", "400 0"}, {"?sync", "200 3"}, {"?sync=1", "200 4"}} {
		status := receive(r.send(post("/events"+c[0], "{}")))[:4]
		want(t, fmt.Sprint(status, must(r.Ring.Stats()).Synced), c[1])
	}
}

// badJSON has bodies that must append nothing, and a part of each one's error.
var badJSON = map[string]string{
	" \r\n":                          "the body is empty",
	"{}\n\n{\"evnet\": \"x\"}":       `event 2, on line 3: there is no field \"evnet\"`,
	`{"dunbar_layer": "3"}`:          "dunbar_layer must be a whole number",
	`{"dunbar_layer": 3000000000}`:   "dunbar_layer must be a whole number",
	`{"payload": {"a": 1}}`:          "payload must be a string",
	`{"payload_base64": "!"}`:        "payload_base64 must be a string in base64",
	`{"payload_base64": [1]}`:        "payload_base64 must be a string in base64",
	`{"ts": 1772357400}`:             "ts must be a time such as",
	`{"alarm_immediate": "true"}`:    "alarm_immediate must be true or false",
	`{"detail": {"n": 1}}`:           `detail \"n\" must be a string`,
	`{"detail": ["a"]}`:              "detail must be an object",
	`{} {"detail": {"reel.x": "1"}}`: `event 2: detail \"reel.x\"`,
	`{"log": "l", "scope": "reel"}`:  "is kept for frames that were lost",
	`{"event": "a", "event": "b"}`:   "event is given twice",
	`[{}, 7]`:                        "an event must be an object",
	`[[{}]]`:                         "an event must be an object",
	`[{}`:                            "cut short",
	`{"event": "x`:                   "cut short",
	`{"event" "x"}`:                  "colon",
	`{}]`:                            "invalid character",
	"{}\n{\"payload\": \"\xff\"}":    "line 2 is not UTF-8",
	"\xff\xfe{\x00}\x00":             "not UTF-8",
	`{"payload": "\udcff"}`:          "half of a surrogate pair",
}

func TestBadJSONIsRefusedWhole(t *testing.T) {
	r := newRig(t, 8<<20).start()
	for body, part := range badJSON {
		want(t, r.post(body), `400 {"kind":"INVALID"`, part)
	}
	want(t, r.post(`{"payload":`+strings.Repeat("[", 1<<20)), "400", "depth")
	want(t, r.post(strings.Repeat("{}", maxItems+1)), "413", "more than 10000")
	want(t, r.post(`{"detail":{`+strings.Repeat(`"":"",`, maxValues)+`"":""}}`), "413", "values")
	want(t, r.post(`{"event":"`+strings.Repeat("x", 2<<20)+`"}`), "413", "1 MiB")
	if events := r.events(); len(events) > 0 {
		t.Error("appended", len(events))
	}
	want(t, r.post(strings.Repeat("{}", maxItems)), "200", ",10000]")
}
