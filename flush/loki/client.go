package loki

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	pushPath     = "/loki/api/v1/push"
	requestLimit = 30 * time.Second
	// A push that is told to slow down is tried this often, if the waits are short.
	maxAttempts = 4
	firstWait   = 250 * time.Millisecond
	longestWait = 10 * time.Second
)

// errTime is Loki's refusal of an entry's timestamp.
var errTime = errors.New("check this machine's clock")

// statusError is an answer other than success.
type statusError struct {
	url    string
	status int
	reason []byte
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s: status %d: %q", e.url, e.status, e.reason)
}

type client struct {
	url     *url.URL
	options Options
	// notBefore is when the last Retry-After runs out.
	notBefore time.Time
}

func newClient(options Options) (*client, error) {
	u, err := url.Parse(options.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("loki.url must be an address such as https://loki.example.com") // it may hold a password
	}
	if !strings.HasSuffix(u.Path, "/push") {
		u = u.JoinPath(pushPath)
	}
	if options.Username != "" || options.Password != "" {
		u.User = url.UserPassword(cmp.Or(options.Username, u.User.Username()), options.Password)
	}
	return &client{url: u, options: options}, nil
}

type stream struct {
	Labels map[string]string `json:"stream"`
	Values [][2]string       `json:"values"`
}

// push sends one entry, so that a refusal is never of part of a request.
func (c *client) push(ctx context.Context, at time.Time, line []byte) error {
	body, err := json.Marshal(map[string][]stream{"streams": {{
		Labels: map[string]string{"service_name": "reel", "kind": "epitaph"},
		Values: [][2]string{{strconv.FormatInt(at.UnixNano(), 10), string(line)}},
	}}})
	if err != nil {
		return err
	}
	for attempt, again := 0, true; again && attempt < maxAttempts; attempt++ {
		wait := time.Until(c.notBefore)
		if wait > longestWait {
			return fmt.Errorf("%s asked for no push before %s", c.url.Redacted(), c.notBefore.Format(time.RFC3339))
		}
		select {
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		case <-time.After(wait):
		}
		again, err = c.send(ctx, body, firstWait<<attempt)
	}
	return err
}

func (c *client) send(ctx context.Context, body []byte, backoff time.Duration) (again bool, err error) {
	if c.options.Confirm != nil {
		if err := c.options.Confirm(); err != nil {
			return false, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.options.Tenant != "" {
		request.Header.Set("X-Scope-OrgID", c.options.Tenant)
	}
	// A redirect would turn the push into a GET, whose success means nothing.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Timeout: requestLimit, CheckRedirect: stay}).Do(request)
	if err != nil {
		return false, fmt.Errorf("%w; check loki.url, and that Loki is running", err)
	}
	defer response.Body.Close()
	// Other codes of 2xx are no success: 260 says that ingestion is blocked, and 200 may be a proxy's login page.
	if response.StatusCode == http.StatusNoContent {
		return false, nil
	}
	again = response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= 500
	if again {
		c.notBefore = retryTime(response.Header.Get("Retry-After"), backoff)
	}
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 400))
	return again, explain(response.StatusCode, &statusError{url: c.url.Redacted(), status: response.StatusCode, reason: bytes.TrimSpace(reason)})
}

func retryTime(header string, backoff time.Duration) time.Time {
	if at, err := http.ParseTime(header); err == nil {
		return at
	}
	seconds, _ := strconv.ParseUint(header, 10, 16)
	return time.Now().Add(max(backoff, time.Duration(seconds)*time.Second))
}

func explain(status int, err error) error {
	says := func(text string) bool { return status == http.StatusBadRequest && strings.Contains(err.Error(), text) }
	switch {
	case says("timestamp too old"), says("timestamp too new"), says("too far behind"), says("out of order"):
		return fmt.Errorf("%w; %w", err, errTime)
	case says("entry size"), status == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("%w; set loki.line_limit to the server's limit", err)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%w; check loki.tenant, loki.username and loki.password", err)
	case status < http.StatusBadRequest && status != 260, status == http.StatusNotFound:
		return fmt.Errorf("%w; check loki.url", err)
	default:
		return err
	}
}
