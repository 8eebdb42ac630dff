package rpc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"
)

// readBody returns as much of the body as it got, and how much of s.largeBytes the caller must release.
func (s *server) readBody(conn *connection, r *http.Request) (body []byte, heldBytes int64, err error) {
	if r.ContentLength > maxRequestBytes {
		return nil, 0, errRequestTooLarge
	}
	body, err = io.ReadAll(io.LimitReader(r.Body, smallBytes))
	if err != nil || len(body) < smallBytes || r.ContentLength == smallBytes {
		return body, 0, s.readFailure(err)
	}
	// Room is taken all at once, or requests that each had some could wait for one another.
	if heldBytes = r.ContentLength; heldBytes < 0 {
		heldBytes = maxRequestBytes
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.patience)
	defer cancel()
	if err := acquire(ctx, s.largeBytes, heldBytes); err != nil {
		return body, 0, err
	}
	_ = conn.SetReadDeadline(time.Now().Add(s.patience)) // if it is closed, the read says so
	whole := bytes.NewBuffer(body)
	whole.Grow(max(0, int(r.ContentLength)-smallBytes) + bytes.MinRead)
	if _, err = whole.ReadFrom(io.LimitReader(r.Body, maxRequestBytes+1-smallBytes)); whole.Len() > maxRequestBytes {
		return whole.Bytes(), heldBytes, errRequestTooLarge
	}
	return whole.Bytes(), heldBytes, s.readFailure(err)
}

func (s *server) readFailure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return slow.errorf("the request did not arrive within %v; nothing was appended, so send it again without a pause", s.patience)
	default:
		return invalid.errorf("the request's body is cut short, or its chunks are malformed")
	}
}
