package testserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// The only tenant and account.
const (
	Tenant   = "team"
	Username = "reel"
	Password = "s3cret"
)

const (
	maxLabels = 15
	maxAge    = 7 * 24 * time.Hour
	maxAhead  = 10 * time.Minute
	// maxBehind is how far an entry may lag the newest of its stream.
	maxBehind = time.Hour
)

// LokiEntry is one line that was accepted.
type LokiEntry struct {
	Stream string
	Time   time.Time
	Line   string
}

// Loki is the stand-in. Set its fields before the first request.
type Loki struct {
	URL       string
	LineBytes int
	// Intercept, if set, sees each request by its number, and reports whether it has answered.
	// Store passes the request on, with no answer to the client.
	Intercept func(n int, w http.ResponseWriter, store func()) bool

	mutex    sync.Mutex
	entries  []LokiEntry
	requests int
}

// StartLoki returns a server that lasts as long as the test.
func StartLoki(t *testing.T) *Loki {
	s := &Loki{LineBytes: 256_000}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Entries returns what is stored. As in Loki, an exact copy of an entry is not.
func (s *Loki) Entries() (entries []LokiEntry, requests int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.entries), s.requests
}

func (s *Loki) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests++
	if s.Intercept != nil && s.Intercept(s.requests, w, func() { _ = s.push(r) }) {
		return
	}
	user, password, _ := r.BasicAuth()
	switch {
	case user != Username || password != Password:
		http.Error(w, "invalid credentials", http.StatusUnauthorized)
	case r.Header.Get("X-Scope-OrgID") != Tenant:
		http.Error(w, "no org id", http.StatusUnauthorized)
	case r.Method != http.MethodPost || r.URL.Path != "/loki/api/v1/push":
		http.NotFound(w, r)
	default:
		answer(w, s.push(r))
	}
}

var errNoStreams = errors.New("the push has no stream")

func answer(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, errNoStreams):
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}

func (s *Loki) push(r *http.Request) error {
	var body struct {
		Streams []struct {
			Stream map[string]string
			Values [][]string
		}
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil || r.Header.Get("Content-Type") != "application/json" {
		return fmt.Errorf("not a push in JSON: %w", err)
	}
	if len(body.Streams) == 0 {
		return errNoStreams
	}
	for _, stream := range body.Streams {
		for name, value := range stream.Stream {
			if !regexp.MustCompile(`^[a-zA-Z_]\w*$`).MatchString(name) || len(name) > 1024 || len(value) > 2048 {
				return fmt.Errorf("invalid label %q", name)
			}
		}
		if n := len(stream.Stream); n == 0 || n > maxLabels {
			return fmt.Errorf("%d labels", n)
		}
		for _, value := range stream.Values {
			nanos, err := strconv.ParseInt(value[0], 10, 64)
			if err != nil || len(value) != 2 {
				return fmt.Errorf("invalid entry %.40q", value)
			}
			if err := s.add(LokiEntry{fmt.Sprint(stream.Stream), time.Unix(0, nanos), value[1]}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Loki) add(e LokiEntry) error {
	switch {
	case len(e.Line) > s.LineBytes:
		return fmt.Errorf("max entry size '%d' bytes exceeded for stream '%s'", s.LineBytes, e.Stream)
	case time.Since(e.Time) > maxAge:
		return fmt.Errorf("entry for stream '%s' has timestamp too old", e.Stream)
	case time.Until(e.Time) > maxAhead:
		return fmt.Errorf("entry for stream '%s' has timestamp too new", e.Stream)
	case slices.ContainsFunc(s.entries, func(other LokiEntry) bool { return other.Stream == e.Stream && other.Time.Sub(e.Time) > maxBehind }):
		return fmt.Errorf("entry with timestamp %v ignored, reason: 'entry too far behind'", e.Time)
	case !slices.Contains(s.entries, e):
		s.entries = append(s.entries, e)
	}
	return nil
}
