package socket

import "sync"

// clients remembers the protocols that clients have sent. The zero value is ready.
type clients struct {
	// resolving lets one new protocol take memory at a time, and keeps no known client waiting.
	resolving sync.Mutex

	mu     sync.Mutex
	byHash map[hash]*client
}

var ownClient = sync.OnceValue(func() *client { return newClient(protocol) })

// find returns nil if the client has to send its protocol.
func (cs *clients) find(shake handshake) *client {
	if shake.ClientProtocol == nil {
		return cs.known(shake.ClientHash)
	}
	// Under the hash that it claims, one client could change how another's events are read.
	key := hashOf(*shake.ClientProtocol)
	c := cs.known(key)
	if c == nil {
		cs.resolving.Lock()
		defer cs.resolving.Unlock()
		c = newClient(*shake.ClientProtocol)
		cs.remember(key, c)
	}
	return c
}

func (cs *clients) known(key hash) *client {
	if key == serverHash() {
		return ownClient()
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return cs.byHash[key]
}

// remember forgets any other if need be, which costs that client one more round trip.
func (cs *clients) remember(key hash, c *client) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.byHash == nil {
		cs.byHash = map[hash]*client{}
	}
	count := 1
	textBytes := c.textBytes
	for other, known := range cs.byHash {
		count++
		if count > maxProtocols || textBytes+known.textBytes > maxRememberedBytes {
			delete(cs.byHash, other)
		} else {
			textBytes += known.textBytes
		}
	}
	cs.byHash[key] = c
}
