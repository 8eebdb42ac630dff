package socket

import (
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// connections is a listener that keeps at most maxConnections open. A client may keep
// an idle one for as long as nobody needs its place, since few clients connect again by themselves.
type connections struct {
	*net.UnixListener
	patience time.Duration

	mu   sync.Mutex
	open map[*connection]struct{}
}

type connection struct {
	*net.UnixConn
	all   *connections
	heard bool
	// quietSince is when it was opened or last answered, and zero while a call is owed its answer.
	quietSince time.Time
	// readingSince is when the read that it is in began, in Unix nanoseconds, or 0. Large is true while its request has room.
	readingSince atomic.Int64
	large        atomic.Bool
}

func (cs *connections) Accept() (net.Conn, error) {
	// Further clients wait in the kernel's queue meanwhile. Every call ends in bounded time, so this does.
	const retryPause = 5 * time.Millisecond
	conn, err := cs.AcceptUnix()
	if err != nil {
		return nil, err
	}
	c := &connection{UnixConn: conn, all: cs}
	for !cs.admit(c) {
		time.Sleep(retryPause)
	}
	return c, nil
}

// admit makes a place if need be, by closing the connection that has been quiet for longest.
func (cs *connections) admit(c *connection) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if len(cs.open) == maxConnections {
		var quietest *connection
		since := time.Now().Add(-grace)
		for other := range cs.open {
			if !other.quietSince.IsZero() && other.quietSince.Before(since) {
				quietest = other
				since = other.quietSince
			}
		}
		if quietest == nil {
			return false
		}
		_ = quietest.closeLocked()
	}
	cs.open[c] = struct{}{}
	c.quietSince = time.Now()
	return true
}

// crowded is true once answered connections had better go at once. One that is closed later may be in its client's use again.
func (cs *connections) crowded() bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return len(cs.open) > maxConnections/2
}

// cutStalled ends the reading of each large request that has stopped coming.
func (cs *connections) cutStalled() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.open {
		if since := c.readingSince.Load(); c.large.Load() && since != 0 && time.Since(time.Unix(0, since)) >= stallLimit {
			_ = c.SetReadDeadline(time.Now())
		}
	}
}

// closeQuiet closes every connection that is owed no answer.
func (cs *connections) closeQuiet() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.open {
		if !c.quietSince.IsZero() {
			_ = c.closeLocked()
		}
	}
}

// setQuietSince reports whether the connection is still open.
func (c *connection) setQuietSince(t time.Time) bool {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	c.quietSince = t
	_, open := c.all.open[c]
	return open
}

// Read starts the first request's clock at its first byte, as net/http does for the later ones.
func (c *connection) Read(b []byte) (int, error) {
	if !c.heard {
		c.heard = true
		_ = c.SetReadDeadline(time.Time{}) // if it is closed, the read says so
		defer func() { _ = c.SetReadDeadline(time.Now().Add(c.all.patience)) }()
	}
	c.readingSince.Store(time.Now().UnixNano())
	defer c.readingSince.Store(0)
	return c.UnixConn.Read(b)
}

func (c *connection) Close() error {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	return c.closeLocked()
}

func (c *connection) closeLocked() error {
	delete(c.all.open, c)
	return c.UnixConn.Close()
}
