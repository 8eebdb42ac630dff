package socket

import (
	"context"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reel/reel/ring"
)

// Log is what a socket appends to.
type Log struct {
	// ID goes with the sequence numbers in each reply.
	ID string
	// Ring must fail when it is full.
	Ring *ring.Ring
	// MakeRoom asks for the ring to be drained, and does not wait.
	MakeRoom func()
	// Warn is told of failures whose cause is not for a client's eyes.
	Warn func(error)
}

type server struct {
	Log
	patience            time.Duration
	largeBytes, batches *semaphore.Weighted
	clients             clients
}

func newServer(log Log) *server {
	return &server{Log: log, patience: defaultPatience, largeBytes: semaphore.NewWeighted(maxLargeBytes), batches: semaphore.NewWeighted(maxBatches)}
}

// Serve answers calls until ctx ends. Then it removes the socket, and returns once
// every call that may have appended has had its answer.
func (s *Socket) Serve(ctx context.Context, log Log) error { return newServer(log).serve(ctx, s) }

type connectionKey struct{}

func (s *server) serve(ctx context.Context, socket *Socket) (err error) {
	routes := http.NewServeMux()
	routes.Handle("POST /{$}", s.handler(ctx, s.answerAvro))
	routes.Handle("POST /events", s.handler(ctx, s.answerJSON))
	routes.Handle("POST /", s.handler(ctx, func(context.Context, request) reply { return wrongPath(http.StatusNotFound) }))
	conns := &connections{UnixListener: socket.listener, patience: s.patience, open: map[*connection]struct{}{}}
	web := &http.Server{
		Handler: routes, ReadTimeout: s.patience, IdleTimeout: -1, MaxHeaderBytes: maxHeaderBytes, DisableGeneralOptionsHandler: true,
		ConnContext: func(_ context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connectionKey{}, c) },
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = web.Serve(conns)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
	socket.unlink()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = web.Shutdown(context.WithoutCancel(ctx)) // only closing the listener can fail
		<-ended
	}()
	for {
		select {
		case <-time.After(grace):
			conns.closeQuiet()
		case <-stopped:
			if ctx.Err() != nil {
				return nil
			}
			return err
		}
	}
}

type request struct {
	query string
	body  []byte
	// unread says why body is only the beginning, if it is.
	unread error
}

type reply struct {
	status      int
	contentType string
	body        []byte
}

// handler waits on the server's context. A request's own ends when a client closes its sending half, and still wants an answer.
func (s *server) handler(serving context.Context, answer func(context.Context, request) reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		conn := r.Context().Value(connectionKey{}).(*connection)
		body, heldBytes, unread := s.readBody(serving, conn, r)
		// A batch must not go in behind the back of a client that was cut off.
		if unread == nil && !conn.setQuietSince(time.Time{}) {
			unread = errCrowded
		}
		ctx, cancel := context.WithTimeout(serving, s.patience)
		out := answer(ctx, request{query: r.URL.RawQuery, body: body, unread: unread})
		cancel()
		s.largeBytes.Release(heldBytes)

		if unread != nil || conn.all.crowded() {
			w.Header().Set("Connection", "close")
		}
		_ = conn.SetWriteDeadline(time.Now().Add(s.patience))
		out.write(w)
		conn.setQuietSince(time.Now())
		if unread != nil {
			// Most clients read nothing until they have sent everything.
			_ = conn.SetReadDeadline(time.Now().Add(grace))
			_, _ = io.Copy(io.Discard, r.Body)
		}
	}
}

// write has nobody to tell of a failure: the client has gone, or does not read.
func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", r.contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	if r.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body)
	_ = control.Flush()
}

// acquire fails only if it has to wait, so that a call that has arrived is answered even as the server stops.
func acquire(ctx context.Context, s *semaphore.Weighted, n int64) error {
	if !s.TryAcquire(n) && s.Acquire(ctx, n) != nil {
		return errCrowded
	}
	return nil
}
