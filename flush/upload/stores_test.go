package upload_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"filippo.io/age"

	"github.com/reel/reel/flush/upload"
)

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>refused</Message></Error>", code)
}

// Backblaze B2 answers so.
func TestAStoreThatRefusesTheConditionTakesUploads(t *testing.T) {
	f := newFixture(t)
	var refusals atomic.Int32
	f.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("If-None-Match") == "" {
			next.ServeHTTP(w, r)
			return
		}
		refusals.Add(1)
		refuse(w, http.StatusNotImplemented, "NotImplemented")
	})
	log := named(3, "e")
	options := f.options(log)
	var answers []bool
	options.Conditional = func(honoured bool) { answers = append(answers, honoured) }
	sink := f.sink(options)
	must(t, sink.Write(t.Context(), log[:1]))
	must(t, sink.Write(t.Context(), log[1:]))
	f.wantOnce(3)
	if !slices.Equal(answers, []bool{false}) || refusals.Load() != 1 {
		t.Errorf("the sink was told %v, after %d refusals", answers, refusals.Load())
	}

	f.bucket = f.open("s3://bucket/a prefix/", f.Endpoint)
	err := f.bucket.Probe(t.Context(), options.Recipients)
	if !errors.Is(err, upload.ErrUnconditional) {
		t.Errorf("the probe said %v", err)
	}
}

func TestAnotherMissingFeatureKeepsTheCondition(t *testing.T) {
	f := newFixture(t)
	recipients := []age.Recipient{f.identity.Recipient()}
	f.SetFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		refuse(w, http.StatusNotImplemented, "NotImplemented")
	})
	err := f.bucket.Probe(t.Context(), recipients)
	if err == nil || errors.Is(err, upload.ErrUnavailable) || errors.Is(err, upload.ErrUnconditional) {
		t.Errorf("a store that implements nothing gave %v", err)
	}
	f.SetFault(nil)
	must(t, f.bucket.Probe(t.Context(), recipients))
}

// Google's front end changes the header before Cloud Storage checks the signature.
func TestAStoreThatRewritesAcceptEncodingTakesUploads(t *testing.T) {
	f := newFixture(t)
	server, err := url.Parse(f.Direct)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(server)
	var requests atomic.Int32
	frontEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		encoding := r.Header.Get("Accept-Encoding")
		if encoding != "identity" {
			t.Errorf("a request accepts the encoding %q", encoding)
		}
		if requests.Add(1) == 1 { // a retry is signed anew
			refuse(w, http.StatusServiceUnavailable, "SlowDown")
			return
		}
		r.Header.Set("Accept-Encoding", encoding+",gzip(gfe)")
		forward.ServeHTTP(w, r)
	}))
	defer frontEnd.Close()

	f.bucket = f.open("s3://bucket", frontEnd.URL)
	log := named(2, "e")
	options := f.options(log)
	must(t, f.bucket.Probe(t.Context(), options.Recipients))
	must(t, f.sink(options).Write(t.Context(), log))
	f.wantOnce(2)
}

func TestAWrongRegionNamesTheRightOne(t *testing.T) {
	f := newFixture(t)
	replies := map[int]string{
		http.StatusMovedPermanently: "PermanentRedirect",
		http.StatusBadRequest:       "IllegalLocationConstraintException",
	}
	for status, code := range replies {
		f.SetFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			refuse(w, status, code)
		})
		_, err := f.bucket.Logs(t.Context())
		if err == nil || !strings.Contains(err.Error(), `upload.region = "eu-north-1"`) {
			t.Errorf("status %d gave %v", status, err)
		}
	}
}

func TestOpenRefusesWhatCannotWork(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct {
		config upload.Config
		want   string
	}{
		{upload.Config{URL: "s3://logs--usw2-az1--x-s3/reel", Endpoint: f.Endpoint}, "directory bucket"},
		{upload.Config{URL: "s3://logs--usw2-az1--xa-s3", Endpoint: f.Endpoint}, "directory bucket"},
		{upload.Config{URL: "s3://bucket", Region: "auto"}, "upload.endpoint"},
	} {
		_, err := upload.Open(t.Context(), c.config)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gave %v, want %q", c.config, err, c.want)
		}
	}
	_, err := upload.Open(t.Context(), upload.Config{URL: "s3://bucket", Region: "auto", Endpoint: f.Endpoint})
	must(t, err)
}

func TestARefusedRecipientIsNamedByItsKind(t *testing.T) {
	for key, want := range map[string]string{
		"age1yubikey1qwerty":       "plugin",
		"age1se1qwerty":            "plugin",
		"ssh-ed25519 AAAA me@host": "SSH",
		"age1qwerty":               "not an age public key",
		"age1pq1qwerty":            "not an age public key",
	} {
		_, err := upload.ParseRecipients([]string{key})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) {
			t.Errorf("%s gave %v, want %q", key, err, want)
		}
	}
}
