package socket

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reel/reel/ring"
)

func neverFullRig(f *testing.F) *rig {
	r := newRig(f, 64<<10)
	check(f, r.Ring.Close())
	r.Ring = must(ring.Open(r.Ring.Path(), ring.Options{WhenFull: ring.Overwrite}))
	return r
}

// appends requires that a request adds exactly as many valid events as its reply has numbers.
func (r *rig) appends(t *testing.T, numbers func() int) {
	before := must(r.Ring.Stats()).Last
	acknowledged := numbers()
	if appended := len(r.eventsFrom(before + 1)); appended != acknowledged {
		t.Fatalf("appended %d events and acknowledged %d", appended, acknowledged)
	}
}

// FuzzAvro takes a whole body, or a protocol and parameters, since few changes to a body keep its lengths right.
func FuzzAvro(f *testing.F) {
	f.Add("", must(os.ReadFile("testdata/v1.request")))
	f.Add("", []byte("\x00[[[["))
	f.Add(protocol, append(long(1), make([]byte, 13)...))
	f.Add(protocolWith(record("Event", `{"name": "a", "aliases": ["ts"], "type": ["null", {"type": "long", "logicalType": "timestamp-millis"}]},
		{"name": "b", "type": {"type": "map", "values": ["Event", {"type": "fixed", "name": "x.F", "size": 1}]}}`)),
		slices.Concat(long(1), long(1), long(7), long(-1), long(4), text("k"), long(1), []byte("f"), long(0), long(0)))
	for _, call := range refusals() {
		if len(call) < 8<<10 {
			f.Add("", call)
		}
	}
	r := neverFullRig(f)
	f.Fuzz(func(t *testing.T, protocol string, body []byte) {
		if protocol != "" {
			body = appendCall(protocol, body)
		}
		r.appends(t, func() int {
			if bytes.HasPrefix(body, []byte("{")) || bytes.HasPrefix(body, []byte("[")) { // its reply is no Avro
				r.answerAvro(context.Background(), request{body: bytes.Clone(body)})
				return 0
			}
			if _, result, _ := strings.Cut(r.call(body), " "); strings.HasPrefix(result, "[") {
				return len(strings.Fields(strings.Trim(result, "[]")))
			}
			return 0
		})
	})
}

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`[{"ts": "2026-03-01T09:30:00Z", "detail": {"k": "\ud83d\ude00"}, "payload_base64": "/w=="}] {"event": "x"}`))
	for body := range badJSON {
		f.Add([]byte(body))
	}
	r := neverFullRig(f)
	f.Fuzz(func(t *testing.T, body []byte) {
		r.appends(t, func() int {
			var result struct{ Seqs []int64 }
			check(t, json.Unmarshal(r.answerJSON(context.Background(), request{body: bytes.Clone(body)}).body, &result))
			return len(result.Seqs)
		})
	})
}
