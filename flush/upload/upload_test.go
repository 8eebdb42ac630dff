package upload_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/flushtest"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/testserver"
)

const logID = "0123456789abcdef0123456789abcdef"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// frames is a log in memory.
type frames []flush.Frame

func (f frames) Read(seq uint64) ([]flush.Frame, error) { return f[min(int(seq-1), len(f)):], nil }

func (f frames) with(n int, event codec.Event) frames {
	f = slices.Clip(f)
	for range n {
		event.Time = time.Unix(int64(len(f)), 0)
		payload, _ := new(codec.Encoder).Encode(&event)
		f = append(f, flush.Frame{Seq: uint64(len(f) + 1), Payload: payload})
	}
	return f
}

func named(n int, name string) frames { return frames{}.with(n, codec.Event{Name: name}) }

type fixture struct {
	*testserver.S3
	t        *testing.T
	bucket   *upload.Bucket
	identity *age.X25519Identity
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{S3: testserver.StartS3(t), t: t}
	for _, variable := range f.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	f.identity, _ = age.GenerateX25519Identity()
	f.bucket = f.open("s3://bucket/a prefix/", f.Endpoint)
	return f
}

func (f *fixture) open(url, endpoint string) *upload.Bucket {
	bucket, err := upload.Open(f.t.Context(), upload.Config{URL: url, Endpoint: endpoint})
	must(f.t, err)
	return bucket
}

func (f *fixture) options(log frames) upload.Options {
	return upload.Options{
		Log: flush.Log{Cold: log}, ID: logID, Recipients: []age.Recipient{f.identity.Recipient()},
		Ledger: upload.Ledger(filepath.Join(f.t.TempDir(), "ledger")),
	}
}

func (f *fixture) sink(options upload.Options) *upload.Sink {
	sink, err := f.bucket.NewSink(options)
	must(f.t, err)
	return sink
}

// stored returns the events of every object of a log, in order.
func (f *fixture) stored(log string) (events []codec.Event) {
	objects, strays, err := f.bucket.List(f.t.Context(), log)
	must(f.t, err)
	if len(strays) > 0 {
		f.t.Fatal(strays)
	}
	for _, o := range objects {
		m, body, err := f.bucket.Fetch(f.t.Context(), o)
		must(f.t, err)
		content, _, err := upload.Decrypt(o, m, body, []age.Identity{f.identity})
		must(f.t, err)
		for _, frame := range content {
			events = append(events, frame.Event())
		}
	}
	return events
}

func (f *fixture) wantOnce(n int) {
	f.t.Helper()
	events := f.stored(logID)
	logs, _ := f.bucket.Logs(f.t.Context())
	for i, e := range events {
		if e.Seq != uint64(i+1) {
			f.t.Fatalf("frame %d is where %d should be", e.Seq, i+1)
		}
	}
	if len(events) != n || len(logs) != 1 {
		f.t.Fatalf("%d of %d frames, in logs %v", len(events), n, logs)
	}
}

func TestConformance(t *testing.T) {
	flushtest.Run(t, func(t *testing.T) flushtest.Subject {
		f := newFixture(t)
		options := f.options(nil)
		return flushtest.Subject{Open: func() flush.Sink { return f.sink(options) }, Stored: func() []codec.Event { return f.stored(logID) }}
	})
}

func TestAnObjectIsOneConditionalPutThatGivesNothingAway(t *testing.T) {
	f := newFixture(t)
	var log frames
	for n := range 100 {
		session := fmt.Sprintf("%08d-0000-4000-8000-000000000000", n)
		if n == 0 {
			session = "/secret/path"
		}
		log = log.with(1, codec.Event{Scope: "hook", Name: "SessionStart", CorrelationID: session, Payload: []byte("secret prompt")})
	}
	var puts atomic.Int32
	f.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPut {
			headers := strings.ToLower(fmt.Sprint(r.Header))
			puts.Add(1)
			if r.Header.Get("If-None-Match") != "*" || r.Header.Get("Content-MD5") == "" || strings.Contains(headers, "checksum") || strings.Contains(headers, "chunked") {
				t.Errorf("headers: %s", headers)
			}
		}
		next.ServeHTTP(w, r)
	})
	must(t, f.sink(f.options(log)).Write(t.Context(), log))
	f.wantOnce(100)
	began := 0
	for _, key := range f.Keys() {
		body, metadata := f.Get(key)
		if text := fmt.Sprint(metadata); len(text)+len(metadata)*len("x-amz-meta-") > 2000 || strings.Contains(text+string(body), "secret") {
			t.Errorf("metadata: %s", text)
		}
		began += len(strings.Fields(metadata["reel-began"]))
	}
	if int(puts.Load()) != len(f.Keys()) || began != 100 {
		t.Errorf("%d PUTs for %d objects, which name %d sessions", puts.Load(), len(f.Keys()), began)
	}
}

func TestFailuresAndLostRepliesDoubleNothing(t *testing.T) {
	f, log := newFixture(t), named(10, "e")
	var puts atomic.Int32
	f.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPut {
			next.ServeHTTP(w, r)
		} else if status := []int{200, 409, 0, 200, 429, 503, 200, 500, 0}[puts.Add(1)%9]; status == 0 {
			testserver.LoseReply(w, r, next)
		} else if status == 200 {
			next.ServeHTTP(w, r)
		} else {
			w.WriteHeader(status)
		}
	})
	sink := f.sink(f.options(log))
	for part := range slices.Chunk(log, 2) {
		must(t, sink.Write(t.Context(), part))
	}
	f.wantOnce(10)
}

func TestTwentyRacingUploaders(t *testing.T) {
	f, log := newFixture(t), named(200, "e")
	var wg sync.WaitGroup
	for range 20 {
		sink := f.sink(f.options(log))
		wg.Go(func() {
			for part := range slices.Chunk(log, 3+rand.N(20)) {
				if err := sink.Write(t.Context(), part); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	f.wantOnce(200)
}

func TestClonesForkAndNeitherIsDropped(t *testing.T) {
	f, shared := newFixture(t), named(4, "shared")
	first, second := shared.with(6, codec.Event{Name: "first"}), shared.with(2, codec.Event{Name: "second"})
	third := second[:5].with(1, codec.Event{Name: "third"})
	for _, log := range []frames{first, second, third, second, third} { // the last two have lost their ledgers
		sink := f.sink(f.options(log))
		must(t, errors.Join(sink.Write(t.Context(), log[:4]), sink.Write(t.Context(), log)))
	}
	logs, _ := f.bucket.Logs(t.Context())
	var got []string
	for _, log := range logs {
		events := f.stored(log)
		m, err := f.bucket.Stat(t.Context(), upload.Object{Log: log, First: events[0].Seq})
		must(t, err)
		got = append(got, fmt.Sprint(m.LogFirst, len(events), " ", events[len(events)-1].Name, " ", m.ForkedFrom != ""))
	}
	slices.Sort(got)
	if fmt.Sprint(got) != "[1 10 first false 5 2 second true 5 2 third true]" {
		t.Fatal(got)
	}
}

func TestFillingAGapWithNoLedgerOverlapsNothing(t *testing.T) {
	f, log := newFixture(t), named(9, "e")
	sink := f.sink(f.options(log))
	for part := range slices.Chunk(log, 3) {
		must(t, sink.Write(t.Context(), part))
	}
	f.Delete(f.Keys()[1])
	must(t, f.sink(f.options(log)).Write(t.Context(), log))
	f.wantOnce(9)
	body, _ := f.Get(f.Keys()[1])
	f.Put(f.Keys()[1], body, nil)
	must(t, f.sink(f.options(log)).Write(t.Context(), log))
	f.wantOnce(9)
}

func TestAStoreThatIgnoresTheConditionIsFoundOut(t *testing.T) {
	for _, honours := range []bool{true, false} {
		f, log := newFixture(t), named(2, "e")
		if !honours {
			f.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				r.Header.Del("If-None-Match")
				next.ServeHTTP(w, r)
			})
		}
		var answers []bool
		options := f.options(log)
		options.Conditional = func(honoured bool) { answers = append(answers, honoured) }
		sink := f.sink(options)
		must(t, errors.Join(sink.Write(t.Context(), log[:1]), sink.Write(t.Context(), log[1:])))
		f.wantOnce(2)
		for range 2 {
			if err := f.bucket.Probe(t.Context(), options.Recipients); (err == nil) != honours || !honours && !errors.Is(err, upload.ErrUnconditional) || !slices.Equal(answers, []bool{honours}) {
				t.Errorf("honours %v: the probe said %v, and the sink %v", honours, err, answers)
			}
		}
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	f, log := newFixture(t), named(1, "e")
	check := func(url, endpoint string, want error) {
		t.Helper()
		f.bucket = f.open(url, endpoint)
		if err := f.sink(f.options(log)).Write(t.Context(), log); !errors.Is(err, want) || !strings.Contains(err.Error(), url) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	check("s3://absent", f.Direct, upload.ErrNoBucket)
	for code, want := range map[string]error{"403 AccessDenied": upload.ErrDenied, "400 ExpiredToken": upload.ErrCredentials, "503 SlowDown": upload.ErrUnavailable} {
		f.SetFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			var status int
			_, _ = fmt.Sscan(code, &status)
			w.WriteHeader(status)
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code[4:])
		})
		check("s3://bucket", f.Endpoint, want)
	}
	for _, secret := range []string{"wrong", ""} {
		t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
		check("s3://bucket", f.Direct, upload.ErrCredentials)
	}
	if _, err := upload.ParseRecipients([]string{f.identity.String()}); err == nil || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("a secret key as a recipient gave %v", err)
	}
}

var update = flag.Bool("update", false, "write the golden files of the current format version")

func TestGoldenV1(t *testing.T) {
	f := newFixture(t)
	log := named(2, "golden").with(1, codec.Event{Scope: "hook", Name: "SessionEnd", CorrelationID: "s", Detail: map[string]string{"k": "v"}, Payload: []byte("p")})
	options := f.options(log)
	options.Ledger = "testdata/v1.ledger"
	if *update {
		_ = os.Remove("testdata/v1.ledger")
		must(t, f.sink(options).Write(t.Context(), log))
		body, metadata := f.Get(f.Keys()[0])
		text, _ := json.Marshal(metadata)
		plain, err := age.Decrypt(bytes.NewReader(body), f.identity)
		must(t, err)
		container, err := io.ReadAll(plain)
		must(t, errors.Join(err, os.WriteFile("testdata/v1.avro", container, 0o600), os.WriteFile("testdata/v1.json", text, 0o600)))
	}
	// The golden object is kept decrypted, so that no secret key is.
	var metadata map[string]string
	var body bytes.Buffer
	container, _ := os.ReadFile("testdata/v1.avro")
	text, _ := os.ReadFile("testdata/v1.json")
	w, err := age.Encrypt(&body, f.identity.Recipient())
	must(t, err)
	_, err = w.Write(container)
	must(t, errors.Join(err, w.Close(), json.Unmarshal(text, &metadata)))
	metadata["reel-body-sha256"] = fmt.Sprintf("%x", sha256.Sum256(body.Bytes()))
	f.Put("a prefix/"+logID+"/00000000000000000001.avro.age", body.Bytes(), metadata)
	f.wantOnce(3)
	receipts, err := options.Ledger.Receipts(1)
	must(t, err)
	if same, _ := upload.Holds(options.Log, receipts[0].Object, receipts[0].Metadata); !same {
		t.Error("the digest of the same frames has changed")
	}
}

func ExampleBucket_NewSink() {
	ctx := context.Background()
	bucket, err := upload.Open(ctx, upload.Config{URL: "s3://bucket/reel"})
	if err != nil {
		panic(err)
	}
	recipients, err := upload.ParseRecipients([]string{os.Getenv("RECIPIENT")})
	if err != nil {
		panic(err)
	}
	var log flush.Log // a ring, and an archive as its cold copy
	sink, err := bucket.NewSink(upload.Options{Log: log, ID: log.Ring.ID().String(), Recipients: recipients, Ledger: "uploads.jsonl"})
	if err != nil {
		panic(err)
	}
	loop, err := flush.Open(log, "upload", sink, flush.Options{Passive: true, Linger: 30 * time.Second, Urgent: upload.Urgent})
	if err != nil {
		panic(err)
	}
	defer loop.Close()
	fmt.Println(loop.Run(ctx))
}
