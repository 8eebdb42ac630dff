package loki_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/flushtest"
	"github.com/reel/reel/flush/loki"
	"github.com/reel/reel/internal/testserver"
)

func summary(at time.Time, text string) codec.Event {
	content, _ := json.Marshal(text)
	return codec.Event{
		Time: time.Now(), Scope: codec.ScopeTranscript, CorrelationID: "0e5a",
		Payload: fmt.Appendf(nil, `{"uuid":"u","timestamp":%q,"isCompactSummary":true,"message":{"content":%s}}`, at.Format(time.RFC3339), content),
	}
}

func options(t *testing.T, server *testserver.Loki) loki.Options {
	return loki.Options{URL: server.URL, Tenant: testserver.Tenant, Username: testserver.Username, Password: testserver.Password, Ledger: t.TempDir()}
}

func push(o loki.Options, e codec.Event) error {
	sink, err := loki.NewSink(o)
	if err != nil {
		return err
	}
	payload, _ := new(codec.Encoder).Encode(&e)
	return sink.Write(context.Background(), []flush.Frame{{Seq: 1, Payload: payload}})
}

type line struct {
	Text, Notice string
	Time         time.Time
	Part, Parts  int
}

func stored(t *testing.T, server *testserver.Loki) (lines []line) {
	entries, _ := server.Entries()
	lines = make([]line, len(entries))
	for i, e := range entries {
		if err := json.Unmarshal([]byte(e.Line), &lines[i]); err != nil || e.Stream != "map[kind:epitaph service_name:reel]" || lines[i].Notice == "" {
			t.Fatal(e, err)
		}
	}
	return lines
}

func TestConformance(t *testing.T) {
	flushtest.Run(t, func(t *testing.T) flushtest.Subject {
		server := testserver.StartLoki(t)
		o, now := options(t, server), time.Now()
		return flushtest.Subject{
			Open: func() flush.Sink { sink, _ := loki.NewSink(o); return sink },
			Kept: func(seq uint64) codec.Event { return summary(now, fmt.Sprint(seq)) },
			Stored: func() (events []codec.Event) {
				for _, l := range stored(t, server) {
					seq, _ := strconv.ParseUint(l.Text, 10, 64)
					events = append(events, codec.Event{Seq: seq})
				}
				return events
			},
		}
	})
}

func TestAnEntryHasItsOwnTimeWhereLokiAllows(t *testing.T) {
	server, now := testserver.StartLoki(t), time.Now().Truncate(time.Second)
	for i, age := range []time.Duration{48 * time.Hour, time.Minute, 3 * time.Hour, 300 * 24 * time.Hour, -time.Hour} {
		if err := push(options(t, server), summary(now.Add(-age), "text")); err != nil {
			t.Fatal(err)
		}
		entries, _ := server.Entries()
		if own := entries[i].Time.Equal(now.Add(-age)); own != (i < 2) || !stored(t, server)[i].Time.Equal(now.Add(-age)) {
			t.Errorf("at an age of %v: %v", age, entries[i])
		}
	}
}

func TestALongSummaryTakesSeveralLines(t *testing.T) {
	text := strings.Repeat("日本語 \"<\x01\n\u2028", 40_000)
	for _, limit := range []int{0, 64 << 10} {
		server := testserver.StartLoki(t)
		o := options(t, server)
		if limit > 0 {
			server.LineBytes = limit
			if err := push(o, summary(time.Now(), text)); err == nil || !strings.Contains(err.Error(), "loki.line_limit") {
				t.Fatal(err)
			}
		}
		o.LineBytes = limit
		err, joined := push(o, summary(time.Now(), text)), ""
		lines := stored(t, server)
		for i, l := range lines {
			joined += l.Text
			if l.Part != i+1 || l.Parts != len(lines) {
				t.Errorf("line %d is part %d of %d", i, l.Part, l.Parts)
			}
		}
		if err != nil || joined != text {
			t.Errorf("%d lines give %d bytes, %v", len(lines), len(joined), err)
		}
	}
}

func TestOnlySuccessCounts(t *testing.T) {
	for status, attempts := range map[int]int{200: 1, 260: 1, 302: 1, 400: 1, 401: 1, 429: 1, 503: 4} {
		server := testserver.StartLoki(t)
		server.Intercept = func(n int, w http.ResponseWriter, _ func()) bool {
			if n <= attempts {
				w.Header().Set("Location", "/")
				w.Header().Set("Retry-After", map[int]string{429: "3600"}[status])
				http.Error(w, "\x1b[2Jno", status)
			}
			return n <= attempts
		}
		o, e := options(t, server), summary(time.Now(), "text")
		err := push(o, e)
		if _, requests := server.Entries(); err == nil || requests != attempts || strings.Contains(err.Error(), testserver.Password) || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("%d: after %d requests, %v", status, requests, err)
		}
		if err := push(o, e); err != nil || len(stored(t, server)) != 1 {
			t.Errorf("%d: the next try gives %v", status, err)
		}
	}
}

func TestALostReplyAndASlowDownDoubleNothing(t *testing.T) {
	server := testserver.StartLoki(t)
	server.Intercept = func(n int, w http.ResponseWriter, store func()) bool {
		switch n { // the first is refused for its age
		case 2:
			store()
			w.WriteHeader(http.StatusRequestTimeout)
		case 3:
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return n == 2 || n == 3
	}
	o, e := options(t, server), summary(time.Unix(1, 0), "text")
	first, second, third := push(o, e), push(o, e), push(o, e)
	if entries, requests := server.Entries(); first == nil || second != nil || third != nil || len(entries) != 1 || requests != 4 {
		t.Error(first, second, third, entries, requests)
	}
}

func TestVersion1OfTheLedger(t *testing.T) {
	server := testserver.StartLoki(t)
	o := options(t, server)
	if err := os.CopyFS(o.Ledger, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	err := push(o, summary(time.Unix(1, 0), "text"))
	if _, requests := server.Entries(); err != nil || requests > 0 {
		t.Error(requests, err)
	}
}

func ExampleNewSink() {
	sink, err := loki.NewSink(loki.Options{URL: "http://127.0.0.1:3100", Tenant: "team", Ledger: "ledger"})
	if err != nil {
		log.Fatal(err)
	}
	_, err = sink.Position(context.Background()) // flush.Open drives it by a cursor
	fmt.Println(err)
	// Output: sink keeps no position
}

func TestProveStoresNothing(t *testing.T) {
	for status, sound := range map[int]bool{
		0: true, http.StatusNoContent: true, http.StatusOK: false, http.StatusUnauthorized: false, http.StatusNotFound: false, http.StatusBadGateway: false,
	} {
		server := testserver.StartLoki(t)
		server.Intercept = func(_ int, w http.ResponseWriter, _ func()) bool {
			if status != 0 {
				w.WriteHeader(status)
			}
			return status != 0
		}
		err := loki.Prove(t.Context(), options(t, server))
		if entries, requests := server.Entries(); sound != (err == nil) || len(entries) > 0 || requests != 1 {
			t.Errorf("status %d: got %v, with %d entries from %d requests", status, err, len(entries), requests)
		}
	}
}
