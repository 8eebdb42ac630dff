package socket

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
func (s *server) readBody(ctx context.Context, conn *connection, r *http.Request) (body []byte, heldBytes int64, err error) {
	if r.ContentLength > maxRequestBytes {
		return nil, 0, errRequestTooLarge
	}
	body, err = io.ReadAll(io.LimitReader(r.Body, smallBytes))
	if err != nil || len(body) < smallBytes || r.ContentLength == smallBytes {
		return body, 0, s.readFailure(err)
	}
	// Room is taken all at once, or requests that each had some could wait for one another.
	heldBytes = r.ContentLength
	if heldBytes < 0 {
		heldBytes = maxRequestBytes
	}
	if err := s.reserve(ctx, conn.all, heldBytes); err != nil {
		return body, 0, err
	}
	conn.large.Store(true)
	defer conn.large.Store(false)
	_ = conn.SetReadDeadline(time.Now().Add(s.patience)) // if it is closed, the read says so
	whole := bytes.NewBuffer(body)
	whole.Grow(max(0, int(r.ContentLength)-smallBytes) + bytes.MinRead)
	_, err = whole.ReadFrom(io.LimitReader(r.Body, maxRequestBytes+1-smallBytes))
	if whole.Len() > maxRequestBytes {
		return whole.Bytes(), heldBytes, errRequestTooLarge
	}
	return whole.Bytes(), heldBytes, s.readFailure(err)
}

// reserve takes room for a large request, if need be from those that have stalled.
func (s *server) reserve(ctx context.Context, others *connections, sizeBytes int64) error {
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	go func() {
		for ticks := time.Tick(stallLimit / 4); ; others.cutStalled() {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
		}
	}()
	return acquire(ctx, s.largeBytes, sizeBytes)
}

func (s *server) readFailure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return slow.errorf("the request stalled, or did not arrive within %v; nothing was appended, so send it again without a pause", s.patience)
	default:
		return invalid.errorf("the request's body is cut short, or its chunks are malformed")
	}
}
